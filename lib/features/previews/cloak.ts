import { MASK, masker } from '../../base/mask.ts';
import { writeYaml } from '../../base/yaml/index.ts';
import { mapScalars } from '../../base/yaml/plain.ts';
import { LAST_APPLIED, type Manifest } from '../../model/manifest.ts';
import { type Render, secretsOf } from '../../model/render.ts';
import { isSecret } from '../../model/secret-values.ts';
import { STAND_IN } from './stand-ins.ts';

/** Unicode's two planes for private use. */
const FIRST_TOKEN = 0xf0000;
const TOKEN_COUNT = 0x1fffe;
const TOKEN = /[\u{F0000}-\u{10FFFF}]/gu;

/**
 * Hides the secrets of both sides of a diff. Each hidden value is one character of its own until the diff has been
 * made, so that a line whose secret changes still differs.
 */
export class Cloak {
  private readonly tokens = new Map<string, string>();
  private readonly secrets: string[];
  private readonly maskAll: (text: string) => string;

  constructor(renders: (Render | undefined)[]) {
    const all = renders.flatMap((render) => (render ? secretsOf(render) : []));
    this.secrets = [...new Set(all)].sort((a, b) => b.length - a.length);
    this.maskAll = masker(this.secrets);
  }

  /** For `mask` to finish. */
  yamlOf(manifest: Manifest): string {
    const hide = (value: unknown, [first, , third]: string[]): unknown => {
      if (isSecret(manifest) && (first === 'data' || first === 'stringData' || third === LAST_APPLIED))
        return this.tokenFor(String(value));
      return typeof value === 'string' ? this.hide(value) : value;
    };
    return writeYaml(mapScalars(manifest, hide));
  }

  mask(text: string): string {
    return this.maskAll(text).replace(STAND_IN, MASK).replace(TOKEN, MASK);
  }

  private hide(value: string): string {
    const text = value.replace(STAND_IN, (standIn) => this.tokenFor(standIn));
    if (this.maskAll(text) === text) return text;
    return this.secrets.reduce((rest, secret) => {
      const masked = masker([secret])(rest);
      return masked === rest ? rest : masked.replaceAll(MASK, this.tokenFor(secret));
    }, text);
  }

  private tokenFor(value: string): string {
    const token = this.tokens.get(value) ?? String.fromCodePoint(FIRST_TOKEN + (this.tokens.size % TOKEN_COUNT));
    this.tokens.set(value, token);
    return token;
  }
}
