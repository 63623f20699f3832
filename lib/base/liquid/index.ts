import { CaptureTag, type Context, Liquid, LiquidError } from 'liquidjs';
import { SECOND } from '../clock.ts';
import { InvalidInput, type Place } from '../errors.ts';
import { MAX_LENGTH } from '../go-template/functions.ts';
import { withinTime } from '../time-limit.ts';
import { isMap } from '../yaml/plain.ts';
import { CHANCY, FILTERS, type Filter } from './filters.ts';

export interface LiquidOptions {
  /** Allows the filters that make something up, for a result that is made once and then kept. */
  chance?: boolean;
  /** Gains what a filter makes of a text that holds one of these. */
  secrets?: Set<string>;
  print?: Print | undefined;
}

/** Writes each text that is printed, unless its last filter is `raw`. It is told of a last filter that has formatted it. */
type Print = (text: string, filter?: string) => string;

type EngineFilter = Parameters<Liquid['registerFilter']>[1];

const TIMEOUT = 5 * SECOND;
const LIMIT = `${MAX_LENGTH / 2 ** 20} MiB`;
const TOO_LARGE = /^(memory alloc limit|parse length limit|Invalid string length)/;
/** These read files. */
const WITHHELD_TAGS = ['include', 'render', 'layout', 'block'];
/** These would give another result at each render. */
const WITHHELD_FILTERS = /^(date|sample)/;
const FORMATTING_FILTERS = ['quote', 'squote', 'json', 'toJson', 'to_json', 'toPrettyJson', 'indent', 'nindent'];
const SHORTEST_SECRET = 5;

function engineOf({ chance, secrets, print }: LiquidOptions): Liquid {
  const engine = new Liquid({
    templates: {},
    strictFilters: true,
    ownPropertyOnly: true,
    parseLimit: MAX_LENGTH,
    memoryLimit: MAX_LENGTH,
    outputEscape: printable,
  });
  for (const tag of WITHHELD_TAGS) delete engine.tags[tag];
  for (const name of Object.keys(engine.filters)) if (WITHHELD_FILTERS.test(name)) delete engine.filters[name];
  for (const [name, filter] of Object.entries({ ...FILTERS, ...(chance && CHANCY) }))
    engine.registerFilter(name, metered(filter));
  engine.registerFilter('divided_by', dividedBy);
  for (const [name, filter] of secrets?.size ? Object.entries(engine.filters) : []) {
    if (typeof filter !== 'function') continue;
    engine.registerFilter(name, function* (...values: [unknown]): Generator<unknown> {
      const result = yield filter.apply(this, values);
      for (const text of derived(values, result, secrets as Set<string>)) secrets?.add(text);
      return result;
    });
  }
  if (print) printThrough(engine, print, secrets);
  return engine;
}

function printThrough(engine: Liquid, print: Print, secrets = new Set<string>()): void {
  // Only a filter that ends an output sets it, so the next thing to be printed is that filter's result.
  let formattedBy: string | undefined;
  for (const name of FORMATTING_FILTERS) {
    const format = engine.filters[name] as Extract<EngineFilter, Filter>;
    engine.registerFilter(name, function (...values: [unknown]) {
      if (/^\s*-?\}\}/.test(this.token.input.slice(this.token.end))) formattedBy = name;
      return format.apply(this, values);
    });
  }
  // What is captured has not been printed yet.
  let capturing = 0;
  engine.registerTag(
    'capture',
    class extends CaptureTag {
      override *render(context: Context) {
        capturing++;
        yield* super.render(context);
        capturing--;
      }
    },
  );
  engine.options.outputEscape = (value: unknown) => {
    const filter = formattedBy;
    formattedBy = undefined;
    const text = Array.isArray(value) ? value.flat(Infinity).join('') : printable(value);
    if (capturing > 0 || typeof text !== 'string') return text;
    const printed = print(text, filter);
    for (const form of derived([text], printed, secrets)) secrets.add(form);
    return printed;
  };
}

/** A whole divisor gives a whole result. Only the template's text tells `4` from `4.0`. */
const dividedBy: EngineFilter = function (dividend: unknown, divisor: unknown) {
  const [a, b] = [Number(dividend ?? 0), Number(divisor)];
  if (!Number.isFinite(a / b)) throw new InvalidInput('divided_by takes two numbers, and cannot divide by zero');
  const whole = Number.isInteger(b) && !/:\s*-?\d+\./.test(this.token.getText());
  return whole ? Math.trunc(a / b) : a / b;
};

function metered(filter: Filter): EngineFilter {
  return function (...values) {
    const result = Reflect.apply(filter, undefined, values);
    if (typeof result === 'string' || Array.isArray(result)) this.context.memoryLimit.use(result.length);
    return result;
  };
}

/** A result that still holds its secret is masked with that. */
function derived(values: unknown[], result: unknown, secrets: Set<string>): string[] {
  const holdsOne = (text: unknown): boolean =>
    typeof text === 'string' &&
    [...secrets].some((secret) => secret.length >= SHORTEST_SECRET && text.includes(secret));
  if (!values.some(holdsOne)) return [];
  return [result].flat().filter((text): text is string => typeof text === 'string' && !holdsOne(text));
}

function printable(value: unknown): string {
  if (isMap(value) && Object.getPrototypeOf(value) === Object.prototype)
    throw new InvalidInput('a map cannot be printed: pass it to toJson');
  return value as string;
}

/**
 * Expands a Liquid template with Plural's filters. It can read nothing but `bindings`, in which what is missing is empty.
 * A fault is `InvalidInput` at its line, counted from `place.line`.
 */
export function liquid(template: string, bindings: object, place: Place, options: LiquidOptions = {}): string {
  if (!/\{[{%]/.test(template)) return template;
  try {
    const engine = engineOf(options);
    const text: string = withinTime(TIMEOUT, () => engine.parseAndRenderSync(template, bindings));
    if (text.length > MAX_LENGTH) throw new InvalidInput(`a template may print ${LIMIT} of text at most`);
    return text;
  } catch (error) {
    const said = (error as Error).message.replace(/, line:\d+, col:\d+$/, '');
    const [line = 1] = LiquidError.is(error) ? error.token.getPosition() : [];
    const problem = TOO_LARGE.test(said) ? `a template may handle ${LIMIT} of text at most` : said;
    throw new InvalidInput(`liquid: ${problem}`, { file: place.file, line: (place.line ?? 1) + line - 1 });
  }
}
