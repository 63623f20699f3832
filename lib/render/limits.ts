import { InvalidInput } from '../base/errors.ts';

const MAX_OBJECTS = 10_000;
export const MAX_RENDER_BYTES = 64 * 2 ** 20;
/** The files given to Helm or Kustomize, once archives are unpacked and links followed. */
const MAX_INPUT_FILES = 10_000;
const MAX_INPUT_BYTES = 128 * 2 ** 20;

/** Refuses an application as soon as it passes a limit, before the rest of it is read. */
export class Budget {
  private bytes = 0;
  private objects = 0;
  private readonly input = { files: 0, bytes: 0 };

  constructor(private readonly folder: string) {}

  spendBytes(bytes: number): void {
    this.bytes += bytes;
    if (this.bytes > MAX_RENDER_BYTES) this.refuse(`${MAX_RENDER_BYTES / 2 ** 20} MiB of manifests`);
  }

  spendObjects(objects: number): void {
    this.objects += objects;
    if (this.objects > MAX_OBJECTS) this.refuse(`${MAX_OBJECTS} objects`);
  }

  spendInput(files: number, bytes: number): void {
    this.input.files += files;
    this.input.bytes += bytes;
    if (this.input.files > MAX_INPUT_FILES) this.refuse(`${MAX_INPUT_FILES} input files`);
    if (this.input.bytes > MAX_INPUT_BYTES) this.refuse(`${MAX_INPUT_BYTES / 2 ** 20} MiB of input files`);
  }

  private refuse(limit: string): never {
    throw new InvalidInput(`an application may have at most ${limit}: split this one`, { file: this.folder || '.' });
  }
}
