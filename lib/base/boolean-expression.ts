import { InvalidInput } from './errors.ts';
import { compileRegex } from './regex.ts';
import { childOf, isMap } from './yaml/plain.ts';

type Test = (data: unknown) => boolean;

const TOKEN = /"(?:[^"\\]|\\.)*"|`[^`]*`|[=!]=|[\w.+-]+|\S/g;
const MAX_LENGTH = 1000;

/** JSON's escapes. Any other backslash stays, for a regex to read. */
const unescaped = (text: string): string =>
  text.replace(/\\(["\\/fnrt]|u[\da-fA-F]{4})/g, (sequence) => JSON.parse(`"${sequence}"`));

const itemsOf = (value: unknown): unknown[] => (isMap(value) ? Object.keys(value) : [value].flat());

const holds = (whole: unknown, part: string): boolean =>
  typeof whole === 'string' ? whole.includes(part) : itemsOf(whole).some((item) => String(item) === part);

/**
 * Reads a condition in the language of HashiCorp's go-bexpr, without `any` and `all`: `a.b == "x" and not (c is empty)`.
 * What a selector does not find is an empty string.
 */
export function booleanExpression(source: string): Test {
  if (source.length > MAX_LENGTH) throw new InvalidInput(`a condition may have at most ${MAX_LENGTH} characters`);
  const tokens = [...(source.match(TOKEN) ?? [])];
  const take = (word: string): boolean => tokens[0] === word && !!tokens.shift();
  const expected = (what: string): never => {
    throw new InvalidInput(`the condition needs ${what} ${tokens[0] ? `before ${tokens[0]}` : 'at its end'}`);
  };

  function value(): string {
    const token = /^([\w.+-]|["`].)/s.test(tokens[0] ?? '') ? (tokens.shift() as string) : expected('a value');
    return token.startsWith('"') ? unescaped(token.slice(1, -1)) : token.replace(/^`|`$/g, '');
  }

  function selector(): (data: unknown) => unknown {
    const path = tokens[0]?.startsWith('"/') ? value().split('/').slice(1) : value().split('.');
    while (take('[')) {
      path.push(value());
      if (!take(']')) expected(']');
      if (tokens[0]?.startsWith('.')) path.push(...value().split('.').slice(1));
    }
    return (data) => path.reduce(childOf, data) ?? '';
  }

  function comparison(): Test {
    const part = tokens[1] === 'in' || (tokens[1] === 'not' && tokens[2] === 'in') ? value() : undefined;
    let selected = part === undefined ? selector() : undefined;
    const asksEmpty = take('is');
    const negated = take('not') || tokens[0] === '!=';
    let test: (found: unknown) => boolean;
    if (part !== undefined && take('in')) {
      selected = selector();
      test = (found) => holds(found, part);
    } else if (asksEmpty && take('empty')) test = (found) => found === '' || itemsOf(found).length === 0;
    else if (take('==') || take('!=')) {
      const wanted = value();
      test = (found) => String(found) === wanted;
    } else if (take('contains')) {
      const wanted = value();
      test = (found) => holds(found, wanted);
    } else if (take('matches')) {
      const regex = compileRegex(value());
      test = (found) => regex.matcher(String(found)).find();
    } else expected('==, !=, in, contains, matches or is empty');
    return (data) => test(selected?.(data)) !== negated;
  }

  function term(): Test {
    if (take('not')) {
      const inner = term();
      return (data) => !inner(data);
    }
    if (!take('(')) return comparison();
    const inner = disjunction();
    return take(')') ? inner : expected(')');
  }

  function joined(word: string, read: () => Test, method: 'some' | 'every'): Test {
    const parts = [read()];
    while (take(word)) parts.push(read());
    return (data) => parts[method]((part) => part(data));
  }

  const disjunction = (): Test => joined('or', () => joined('and', term, 'every'), 'some');
  const whole = disjunction();
  return tokens.length > 0 ? expected('"and" or "or"') : whole;
}
