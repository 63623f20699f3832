import { RE2JS } from 're2js';
import { InvalidInput } from '../../base/errors.ts';
import { toJson } from '../../base/json.ts';
import { type LiquidOptions, liquid } from '../../base/liquid/index.ts';
import { HeldValues } from './formats/index.ts';

/** Stands for a dollar sign of the template's own while it is expanded. */
const OWN_DOLLAR = '\uFDD0';

/** The same for the characters of a glob, in order. */
const [GLOB, OWN_GLOB] = ['*?[]', '\uFDD1\uFDD2\uFDD3\uFDD4'];

/** Stands for a slash at the start of an input. */
const GIVEN_SLASH = '\uFDD5';

const dotsIn = (path: string): number => path.split(/[/\\]/).filter((part) => /^\.\.?$/.test(part)).length;

/** Expands an automation's texts, in each of which an input stays text. `name` is what a fault calls the text. */
export class Templates {
  private readonly held: HeldValues;

  constructor(
    readonly context: object,
    /** It gains what filters make of these. */
    readonly secrets: Set<string>,
  ) {
    if (/[\uFDD0-\uFDEF]/.test(toJson(context)))
      throw new InvalidInput('an input has a noncharacter, from U+FDD0 to U+FDEF');
    this.held = new HeldValues(secrets);
  }

  text(template: string, name: string, print?: LiquidOptions['print']): string {
    return liquid(template, { context: this.context }, { file: name }, { chance: true, secrets: this.secrets, print });
  }

  /** Only the template can leave the folder that it names. */
  path(template: string, name: string): string {
    const path = this.text(template, name);
    if (dotsIn(path) > dotsIn(template))
      throw new InvalidInput(`an input may not put . or .. into the path of ${name}`);
    return path;
  }

  regex(template: string, name: string): string {
    return this.text(template, name, (text) => RE2JS.quote(text));
  }

  /** An input adds no line, and starts none with a slash, which GitLab would run as a command such as `/merge`. */
  message(template: string): string {
    const oneLine = (text: string): string => text.replace(/\s+/g, ' ').replace(/^( ?)\//, `$1${GIVEN_SLASH}`);
    return this.text(template, 'message', (text, filter = '') => (/indent|Pretty/.test(filter) ? text : oneLine(text)))
      .replace(new RegExp(`^([ \\t]*)${GIVEN_SLASH}`, 'gm'), '$1\\/')
      .replaceAll(GIVEN_SLASH, '/');
  }

  yaml(template: string, name: string): string {
    return this.held.fillYaml(this.text(template, name, this.held.hold), name);
  }

  /** The content of a new file. */
  file(template: string, name: string, destination: string): string {
    return this.completed(this.text(template, name, this.held.hold), destination);
  }

  /** Puts the inputs into a file's text, once a `replacement` has been made in it. */
  readonly completed = (text: string, file: string): string => this.held.fillFile(text, file);

  /** Only the template can have a wildcard: an input's is escaped. */
  glob(template: string, name: string): string {
    const marked = template.replace(
      /\{\{.*?\}\}|\{%.*?%\}|[*?[\]]/gs,
      (found) => OWN_GLOB[GLOB.indexOf(found)] ?? found,
    );
    const escaped = this.path(marked, name).replace(/[*?[\]\\()|]/g, '\\$&');
    return escaped.replace(/[\uFDD1-\uFDD4]/g, (own) => GLOB[OWN_GLOB.indexOf(own)] as string);
  }

  /** For a regex. Only the template can name a group: an input's `$` stays text, and its digits join no `$1`. */
  replacement(template: string, name: string): string {
    const marked = template.replace(/\{\{.*?\}\}|\{%.*?%\}|\$(?:(\w+)|(\$|\{\w+\}))/gs, (whole, bare, other) =>
      (bare ?? other) ? OWN_DOLLAR + (bare ? `{${bare}}` : other.replace('$', OWN_DOLLAR)) : whole,
    );
    return this.text(marked, name, this.held.hold).split('$').join('$$').split(OWN_DOLLAR).join('$');
  }
}
