import { InvalidInput } from '../../base/errors.ts';

interface Status {
  reason?: string;
  message?: string;
  details?: { name?: string; causes?: { field?: string; reason?: string; message?: string }[] };
}

const IMMUTABLE =
  /immutable|may not change once set|updates to .* are forbidden|may not change fields|cannot change roleRef/;

const NO_NAMESPACE = /^namespaces "[\w-]+" not found$/;

/** What the server says of its own workings before it comes to the fault. */
const PREAMBLE = /^failed to (create typed patch object \(.*?\)|convert new object .*? object to \S+ Kind=\w+): /;

/** The object's field owners are recorded in a version that its definition has dropped, which blocks every apply. */
export const RETIRED_VERSION = 'request to convert CR to an invalid group/version';

/** A workload has the settings of a rolling update, and another strategy. */
export const STALE_STRATEGY = /trategy\.rollingUpdate: .*(may not be specified when|only allowed for)/;

/** The API server refused a request. */
export class KubeError extends InvalidInput {
  /** The update is refused only because a field cannot change. */
  readonly immutable: boolean;
  /** The name of the object that the server says it is about. */
  readonly about: string | undefined;
  /** The server's own words, which may quote a Secret's values. For decisions, never for display. */
  readonly #said: string;

  constructor(
    readonly code: number,
    status: Status,
    subject: string,
    secret: boolean,
  ) {
    const said = status.message ?? `HTTP ${code}`;
    // A missing namespace is one fault, however many objects are for it.
    super(
      NO_NAMESPACE.test(said)
        ? `${said}: create it, add it to the manifests, or in a PipeCD file set autoCreateNamespace`
        : `${subject}: ${secret ? withoutValues(code, status) : said.replace(PREAMBLE, '')}`,
    );
    const causes = status.details?.causes ?? [];
    this.immutable = code === 422 && causes.some(({ message = '' }) => IMMUTABLE.test(message));
    this.about = status.details?.name;
    this.#said = said;
  }

  says(pattern: RegExp | string): boolean {
    return typeof pattern === 'string' ? this.#said.includes(pattern) : pattern.test(this.#said);
  }
}

export function hasCode(error: unknown, ...codes: number[]): error is KubeError {
  return error instanceof KubeError && codes.includes(error.code);
}

/** Refusals that come from Davit's own rights, from a proxy, or from a namespace that is not in working order. */
const NOT_OF_THE_OBJECT =
  /User "[^"]*" cannot |permissions not currently held|^HTTP \d|is being terminated|error looking up service account/;

/** The server's validation or admission control has turned an object down. */
export function isRejection(error: unknown): boolean {
  return hasCode(error, 400, 403, 422) && !error.says(NOT_OF_THE_OBJECT);
}

/** The target's credentials need not reach pods and events. */
export function unlessForbidden<T>(reading: Promise<T>): Promise<T | undefined> {
  return reading.catch((error) => {
    if (hasCode(error, 403)) return undefined;
    throw error;
  });
}

/** Validators and webhooks echo a Secret's values, so only field paths and fixed words are kept of what they say. */
function withoutValues(code: number, { reason, message = '', details }: Status): string {
  const denied = /User "[^"]*" cannot \w+ resource "secrets"[\w" ]*/.exec(message)?.[0];
  const fields = [
    ...(details?.causes ?? []).map(({ field, reason: why, message: text = '' }) =>
      field ? `${field} (${IMMUTABLE.test(text) ? 'immutable' : why})` : '',
    ),
    ...[...message.matchAll(/(?:^|\): |\n {2})(\.[\w.-]+): (field not declared in schema|expected \w+)/g)].map(
      ([, field, why]) => `${field} (${why})`,
    ),
  ].filter(Boolean);
  const webhook = /admission webhook "[\w.-]+"/.exec(message)?.[0];
  const refusal = `refused${webhook ? ` by ${webhook}` : ''} (${reason || `HTTP ${code}`})`;
  return (
    denied ??
    `${refusal}${fields.length > 0 ? ` at ${fields.join(', ')}` : ''}; the rest is withheld, as this is a Secret`
  );
}
