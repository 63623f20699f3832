export interface Place {
  file: string;
  line?: number | undefined;
}

/** A user's file or request is wrong. Trying again cannot help; the message says what to change. */
export class InvalidInput extends Error {
  constructor(
    readonly problem: string,
    readonly place?: Place | undefined,
  ) {
    super(place ? `${place.file}${place.line ? `:${place.line}` : ''}: ${problem}` : problem);
  }
}

/** Something outside (a cluster, a git host, a secret store) did not answer. Trying again may help. */
export class Unavailable extends Error {}

/** A server has said that it lacks a version or a ref, which may yet be published. */
export class Unpublished extends Unavailable {}

/** The request is well formed, but the present state does not allow it. */
export class Conflict extends Error {}

export class NotFound extends Error {}

/** The caller is known, and may not do this. */
export class Forbidden extends Error {}

/** Another worker has taken over. The holder must stop without writing anything more. */
export class LeaseLost extends Error {}

/** A fault of the input or of something outside, as opposed to one of Davit's own. Its message may be shown. */
export function isForeseen(error: unknown): error is InvalidInput | Unavailable {
  return error instanceof InvalidInput || error instanceof Unavailable;
}

export function messageOf(error: unknown): string {
  return (error as Partial<Error> | undefined)?.message || String(error);
}

/** The system error code, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** For a file that the user has named, and that the system would not open or read. */
export function unreadableFile(file: string, error: unknown): InvalidInput {
  const code = codeOf(error);
  return new InvalidInput(code === 'ENOENT' ? 'there is no such file' : `cannot be read (${code})`, { file });
}
