import { InvalidInput, Unavailable } from '../base/errors.ts';
import { notInstalled } from '../base/exec.ts';

/** The remote would not take the credentials. */
export class Refused extends InvalidInput {}

/** git failed for a reason that does not point at the remote, so the cache may be at fault. */
export class Unexplained extends Unavailable {}

const CAUSES: [RegExp, new (message: string) => Error, string?][] = [
  [/exec: ssh: not found/, Unavailable, notInstalled('ssh')],
  [/couldn't find remote ref/, InvalidInput, 'there is no such branch'],
  [/not our ref|unadvertised object/, InvalidInput, 'the remote does not have that commit'],
  [/could not read Username|Authentication failed|error: 401/, Refused, 'the credentials are missing or were refused'],
  [/error: 403/, Unavailable, 'access is denied, or a rate limit was reached (HTTP 403)'],
  [/error: 30\d/, InvalidInput, 'the URL redirects, and redirects are not followed: give the final URL'],
  [/repository .*not found|not appear to be a git repo/i, InvalidInput, 'no such repository, or no access to it'],
  [/Host key verification failed/, InvalidInput, "the host's key is not in auth.ssh.knownHosts"],
  [/Load key /, InvalidInput, 'auth.ssh.privateKey is not a private key without a passphrase'],
  [/Permission denied \(/, Refused, 'the SSH key was refused'],
  [/mismatched algorithms/, InvalidInput, 'repositories with SHA-256 ids are not supported'],
  [/unable to access|RPC failed|Could not read from remote/, Unavailable],
];

/** Turns what a failed `git fetch` printed into one line, as an error that says whether trying again can help. */
export function failure(subject: string, stderr: string, verb = 'fetch'): Error {
  const [, Kind = Unexplained, cause] = CAUSES.find(([pattern]) => pattern.test(stderr)) ?? [];
  const [first = 'git was killed'] = stderr.match(/^(?!warning:|hint:).+/gm) ?? [];
  const said = first.replace(/^(fatal|error): (unable to access '.*?': )?/, '').slice(0, 300);
  return new Kind(`cannot ${verb} ${subject}: ${cause ?? said}`);
}

/** The same for `git push`. A hook or a branch's protection gives its reason on lines of its own. */
export function pushFailure(subject: string, stdout: string, stderr: string): Error {
  const rejection = /\[remote rejected\] \((.*)\)/.exec(stdout)?.[1];
  const denied = /error: 403|denied|read.only|not allowed/i.test(stderr) && !/Permission denied \(/.test(stderr);
  if (!rejection && !denied) return failure(subject, stderr, 'push');
  const said = Array.from(stderr.matchAll(/^remote: *(\S.*?)\s*$/gm), ([, line]) => line).join(' ');
  const reason = [rejection ?? 'the credentials may not write to it', said].filter(Boolean).join(': ').slice(0, 500);
  // Another push to the same branch was under way.
  const Kind = /failed to (update|lock)|incorrect old value/.test(rejection ?? '') ? Unavailable : InvalidInput;
  return new Kind(`cannot push ${subject}: ${reason}`);
}
