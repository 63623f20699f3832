/** What a reason or a line of a log may have, since it is kept in an item. */
const MAX_TEXT = 2000;

/** At most `most` UTF-16 units, with no character cut in two. */
export function clip(text: string, most = MAX_TEXT): string {
  return text.length <= most ? text : `${text.slice(0, Math.max(most - 1, 0)).replace(/\p{Cs}$/u, '')}…`;
}

/** One UTF-16 unit, as JSON, quoted YAML, HCL and TOML all escape it. */
export function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}
