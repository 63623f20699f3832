/** What is not seen, or reorders what is: controls, bidi marks, zero-width characters and halves of a surrogate pair. */
const UNSEEN = /(?!\n|\t)[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu;

/** Azure DevOps may find such a mention even in code. */
const AZURE_MENTION = /@(?=<[\da-f-]{36}>)/gi;

/** The text with each unseen character spelled out, as `<U+202E>`. */
export function visible(text: string): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(AZURE_MENTION, '@ ')
    .replace(UNSEEN, (found) => `<U+${(found.codePointAt(0) as number).toString(16).toUpperCase().padStart(4, '0')}>`);
}

export function oneLine(text: string): string {
  return visible(text).replace(/\s+/g, ' ').trim();
}
