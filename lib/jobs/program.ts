import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { watch } from 'node:fs';
import { open } from 'node:fs/promises';
import { StringDecoder } from 'node:string_decoder';
import { stripVTControlCharacters } from 'node:util';
import { InvalidInput } from '../base/errors.ts';
import { Eager } from './eager.ts';
import type { Session } from './session.ts';

export interface Place {
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** A scratch file for the program's output. */
  output: string;
}

/** Enough to hold any secret that a line's end could split. */
const MAX_PENDING = 2 ** 20;

/**
 * Runs one of a repository's programs, and returns its exit code. Its output goes to a file, not a pipe: if the runner
 * dies, the program must live to save its state. It stays in the runner's process group, so that it cannot be missed.
 */
async function runProgram(
  session: Session,
  [program, ...args]: [string, ...string[]],
  { cwd, env, output }: Place,
  handling: { onText(text: string): void; interrupt(pid: number): void },
): Promise<number | null> {
  if (session.stopped.aborted) throw new InvalidInput('the job was stopped');
  const file = await open(output, 'w+', 0o600);
  const child = spawn(program, args, { cwd, env, stdio: ['ignore', file.fd, file.fd] });
  const interrupt = (): void => handling.interrupt(child.pid as number);
  session.stopped.addEventListener('abort', interrupt);

  const decoder = new StringDecoder();
  let [position, pending] = [0, ''];
  const drain = async (): Promise<void> => {
    for (;;) {
      const { buffer, bytesRead } = await file.read({ buffer: Buffer.allocUnsafe(2 ** 16), position });
      if (bytesRead === 0) return;
      position += bytesRead;
      pending += decoder.write(buffer.subarray(0, bytesRead));
      const end = pending.length > MAX_PENDING ? pending.length : pending.lastIndexOf('\n') + 1;
      if (end > 0) handling.onText(pending.slice(0, end));
      pending = pending.slice(end);
    }
  };
  const following = new Eager(drain);
  const watcher = watch(output, following.soon);
  following.soon();
  try {
    const [code] = await once(child, 'exit');
    return code;
  } finally {
    watcher.close();
    session.stopped.removeEventListener('abort', interrupt);
    await following.finish();
    handling.onText(pending);
    await file.close();
  }
}

/** Runs a program whose output is the job's log. Throws unless it succeeds. */
export async function runLogged(
  session: Session,
  name: string,
  command: [string, ...string[]],
  place: Place,
  onText?: (text: string) => void,
): Promise<void> {
  session.recent = [];
  const code = await runProgram(session, command, place, {
    onText: (text) => {
      onText?.(text);
      session.log(stripVTControlCharacters(text));
    },
    // The whole group, since a shell passes nothing on to what it started.
    interrupt: () => process.kill(0, 'SIGTERM'),
  });
  if (code === 0) return;
  // Ansible ends with a table, and has named the failure before it.
  const last = session.recent.findLast((line) => /^(fatal|failed): \[/.test(line)) ?? session.recent.at(-1);
  throw new InvalidInput(
    `${name} ${code === null ? 'was interrupted' : `exited with ${code}`}${last ? `: ${last}` : ''}`,
  );
}

export class ToolFailure extends InvalidInput {
  /** All that the tool printed. Not masked. */
  readonly #output: string;

  constructor(name: string, output: string) {
    const errors = output.slice(Math.max(output.search(/^Error: /m), 0));
    super(`${name} failed: ${errors.replace(/\s+/g, ' ').trim().slice(0, 100_000) || 'it was interrupted'}`);
    this.#output = output;
  }

  find(pattern: RegExp): RegExpExecArray | null {
    return pattern.exec(this.#output);
  }
}

/** Returns what a tool printed, which `onText` gets as it comes. Throws `ToolFailure`. */
export async function runTool(
  session: Session,
  name: string,
  command: [string, ...string[]],
  place: Place,
  onText?: (text: string) => void,
): Promise<string> {
  let output = '';
  const code = await runProgram(session, command, place, {
    onText: (text) => {
      output += text;
      onText?.(text);
    },
    // One interrupt makes it finish what is under way, save its state and unlock. A second would abort it.
    interrupt: (pid) => process.kill(pid, 'SIGINT'),
  });
  if (code !== 0) throw new ToolFailure(name, output);
  return output;
}

/** Warnings may come before the JSON, and must not be quoted with it in an error. */
export function jsonIn<T>(output: string, name: string): T {
  try {
    return JSON.parse(output.slice(output.search(/^\{/m), output.lastIndexOf('}') + 1));
  } catch {
    throw new InvalidInput(`${name} did not print JSON`);
  }
}
