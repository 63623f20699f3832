import { randomUUID } from 'node:crypto';
import { type FileHandle, open, rename, rm, writeFile } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import type { Decrypter, Encrypter } from 'age-encryption';
import { extract, pack } from 'tar-stream';
import { codeOf, InvalidInput, unreadableFile } from '../../lib/base/errors.ts';
import { MAX_UPLOAD_BYTES } from '../../lib/base/transfer.ts';
import { decrypterWith } from './keys.ts';

/* A backup is a gzipped tar inside age, so that a state can be got out of it with no Davit. */

export interface Entry {
  name: string;
  content: Buffer;
}

const CHUNK_BYTES = 2 ** 16;
const AGE_HEADER = /^age-encryption\.org\/.*?\n--- \S+\n/s;

/** The file appears whole and on the disk, or not at all. */
export async function writeArchive(
  file: string,
  entries: AsyncIterable<Entry>,
  encrypter: Encrypter | undefined,
  interrupted?: Promise<void>,
): Promise<void> {
  const draft = `${file}.${randomUUID()}.partial`;
  const handle = await open(draft, 'wx', 0o600).catch((error) => {
    throw new InvalidInput(`cannot be written (${codeOf(error)})`, { file });
  });
  try {
    const tar = pack();
    const fill = async (): Promise<void> => {
      for await (const { name, content } of entries)
        await new Promise((taken) => tar.entry({ name, mode: 0o600 }, content, taken));
      tar.finalize();
    };
    fill().catch((error) => tar.destroy(error));
    void interrupted?.then(() => tar.destroy(new Error(`interrupted, so ${file} was not written`)));
    await pipeline(tar as AsyncIterable<Buffer>, createGzip({ chunkSize: CHUNK_BYTES }), async (plain) =>
      writeFile(handle, encrypter ? await encrypter.encrypt(webStreamOf(plain)) : plain),
    );
    await handle.sync();
    await rename(draft, file);
  } finally {
    await handle.close();
    await rm(draft, { force: true });
  }
}

/** An open file, which can be read through many times and is the same each time. */
export class Archive {
  private constructor(
    readonly file: string,
    private readonly handle: FileHandle,
    private readonly decrypter: Decrypter | undefined,
  ) {}

  static async open(file: string, keys: Decrypter | undefined): Promise<Archive> {
    const handle = await open(file).catch((error) => {
      throw unreadableFile(file, error);
    });
    try {
      if (!(await handle.stat()).isFile()) throw new InvalidInput('must be a regular file', { file });
      const [header] = AGE_HEADER.exec((await chunkAt(handle, 0)).toString('latin1')) ?? [];
      if (!header) return new Archive(file, handle, undefined);
      if (!keys) throw new InvalidInput('is encrypted: set DAVIT_BACKUP_PASSPHRASE, or give --identity', { file });
      const fileKey = await keys.decryptHeader(Buffer.from(header, 'latin1')).catch(() => {
        throw new InvalidInput('was encrypted with another key, or is damaged', { file });
      });
      return new Archive(file, handle, decrypterWith(fileKey));
    } catch (error) {
      await handle.close();
      throw error;
    }
  }

  /** Only a reading that goes to the end shows that the file is whole. */
  async *entries(): AsyncGenerator<Entry> {
    const tar = extract();
    try {
      const plain = this.decrypter ? await this.decrypter.decrypt(webStreamOf(this.chunks())) : this.chunks();
      // Its error reaches the loop below, through the last stream.
      pipeline(plain, createGunzip({ chunkSize: CHUNK_BYTES }), tar as never).catch(() => {});
      for await (const entry of tar) {
        if ((entry.header.size ?? 0) > MAX_UPLOAD_BYTES) throw new Error('an entry is too large');
        yield { name: entry.header.name, content: await buffer(entry) };
      }
    } catch {
      throw this.damaged();
    }
  }

  damaged(): InvalidInput {
    return new InvalidInput('is cut short or damaged, or is not a backup of Davit', { file: this.file });
  }

  close(): Promise<void> {
    return this.handle.close();
  }

  private async *chunks(): AsyncGenerator<Buffer> {
    for (let position = 0; ; ) {
      const chunk = await chunkAt(this.handle, position);
      if (chunk.length === 0) return;
      position += chunk.length;
      yield chunk;
    }
  }
}

async function chunkAt(handle: FileHandle, position: number): Promise<Buffer> {
  const { buffer: chunk, bytesRead } = await handle.read({ buffer: Buffer.alloc(CHUNK_BYTES), position });
  return chunk.subarray(0, bytesRead);
}

function webStreamOf(chunks: AsyncIterable<Uint8Array>): ReadableStream<Uint8Array> {
  return Readable.toWeb(Readable.from(chunks)) as ReadableStream<Uint8Array>;
}
