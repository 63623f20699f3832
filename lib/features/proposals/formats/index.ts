import { randomBytes } from 'node:crypto';
import { InvalidInput } from '../../../base/errors.ts';
import { Slots } from '../../../base/yaml/slots.ts';
import { type Printed, placesIn } from './place.ts';
import { outermostOf } from './places.ts';

const YAML_OR_JSON = /\.(ya?ml|json)$/i;
/** Terraform reads each string of such a file as a template. */
const TERRAFORM_JSON = /\.(tf|tofu)\.json$/i;

/** Keeps what a template prints out of a text until the text is whole, and then writes each value as its place there needs. */
export class HeldValues {
  private readonly values: Printed[] = [];
  private readonly prefix = `held${randomBytes(8).toString('hex')}n`;
  private readonly pattern = new RegExp(`${this.prefix}(\\d+)x`, 'g');

  /** `secrets` gains the escaped form of each value that holds one. */
  constructor(private readonly secrets: Set<string>) {}

  /** A word to write in the value's place. */
  readonly hold = (text: string, filter?: string): string => {
    // That filter escapes nothing.
    if (filter === 'squote') return `'${this.hold(text.slice(1, -1))}'`;
    return text && `${this.prefix}${this.values.push({ text, filter }) - 1}x`;
  };

  fillYaml(text: string, file: string): string {
    const slots = new Slots();
    const slotted = this.fill(text, (value) => {
      if (TERRAFORM_JSON.test(file) && /[$%](\{|$)/.test(value.text)) refuse(file);
      return value.filter ? value.text : slots.hold(value.text);
    });
    return slots.fillYaml(slotted, file);
  }

  fillFile(text: string, file: string): string {
    if (YAML_OR_JSON.test(file)) return this.fillYaml(text, file);
    const placeAt = placesIn(text, outermostOf(file, text));
    return this.fill(text, (value, offset) => {
      const written = placeAt(offset)?.write(value) ?? refuse(file);
      if ([...this.secrets].some((secret) => value.text.includes(secret) && !written.includes(secret)))
        this.secrets.add(written);
      return written;
    });
  }

  private fill(text: string, write: (value: Printed, offset: number) => string): string {
    return text.replace(this.pattern, (_, index, offset) => write(this.values[index] as Printed, offset));
  }
}

function refuse(file: string): never {
  throw new InvalidInput(
    'a value could be read as code or structure: put it in quotes in the template or, if that is meant, end it with | raw',
    { file },
  );
}
