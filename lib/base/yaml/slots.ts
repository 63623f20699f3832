import { randomBytes } from 'node:crypto';
import { isCollection, parseAllDocuments, type Scalar, visit } from 'yaml';
import { InvalidInput } from '../errors.ts';
import { inQuotesOf, isBlockScalar, type Splice, spliced } from './splice.ts';

/** No format reads this as anything but one value. */
const WORD = /^(-?\w([\w.:/@+=~-]*[\w=])?)?$/;
const LINE_BREAK = /\r\n|[\n\r\u0085\u2028\u2029]/g;

/** Keeps values out of a text until YAML's parser has said where each one stands, so that none can add a key. */
export class Slots {
  private readonly values: string[] = [];
  private readonly prefix = `slot${randomBytes(8).toString('hex')}n`;
  private readonly pattern = new RegExp(`${this.prefix}(\\d+)x`, 'g');

  /** A word to write in the value's place. */
  readonly hold = (value: string): string =>
    WORD.test(value) ? value : `${this.prefix}${this.values.push(value) - 1}x`;

  fillYaml(text: string, file: string): string {
    if (!text.includes(this.prefix)) return text;
    const splices: Splice[] = [];
    for (const document of parseAllDocuments(text, { uniqueKeys: false })) {
      if (document.errors.length > 0) continue;
      visit(document, {
        Scalar: (_key, node, above) => {
          const [start, end] = node.range as number[] as [number, number];
          const source = text.slice(start, end);
          if (!source.includes(this.prefix)) return;
          const inFlow = above.some((each) => isCollection(each) && each.flow);
          splices.push({ start, end, text: this.scalar(node, source, inFlow) ?? refuse(file) });
        },
      });
    }
    // What is left is in a comment, or in a text that is itself a template.
    return this.fill(spliced(text, splices), (value) => (value.match(LINE_BREAK) ? refuse(file) : value));
  }

  /** Undefined where the template's author may have meant the value to be YAML. */
  private scalar(node: Scalar, source: string, inFlow: boolean): string | undefined {
    if (isBlockScalar(node)) {
      const [header, ...lines] = source.split('\n');
      const indented = (line: string) => (value: string) => value.replace(LINE_BREAK, `\n${/^ */.exec(line)?.[0]}`);
      return [header, ...lines.map((line) => this.fill(line, indented(line)))].join('\n');
    }
    const value = this.fill(node.source as string);
    const quoted = inQuotesOf(node, value);
    if (quoted) return quoted;
    if (value.match(LINE_BREAK) || /^\s*[[{"']/.test(value) || (inFlow && /[,[\]{}]/.test(value))) return undefined;
    return /^[^\w./]|^\.\.\.|:(\s|$)|\s(#|$)|\p{Cc}/u.test(value) ? JSON.stringify(value) : value;
  }

  private fill(text: string, write = (value: string) => value): string {
    return text.replace(this.pattern, (_, index) => write(this.values[index] as string));
  }
}

function refuse(file: string): never {
  throw new InvalidInput(
    'a value would be read as more YAML: put it in quotes in the template or, if that is meant, end it with | raw',
    { file },
  );
}
