import { clip } from '../../base/text.ts';
import type { Line, Span } from '../../model/scm.ts';
import { oneLine } from './text.ts';

// Hosts find mentions, references and URLs in the text that is left after parsing, so a backslash stops none of them. All
// leave code alone. A word is therefore either so plain that it means nothing to any host, or it is written as code.

const PLAIN = /^[("']{0,3}(?:[a-zA-Z\d\P{ASCII}]+(?:[-'/][a-zA-Z\P{ASCII}][a-zA-Z\d\P{ASCII}]*)*)?[)"',.:;!?]*$/u;
const COMMIT = /\b[\da-f]{7,}\b/i;
/** At the start of a line, plain words can still begin a numbered list or a definition. */
const OPENS_BLOCK = /(?<=^\d+)[.)]|^:/;
const CLOSING = /^[),.:;]+(\s|$)/;

interface Style {
  plain(text: string): string;
  code(text: string): string;
  strong(written: string): string;
  link(written: string, url: string): string;
  line(written: string): string;
}

export const MARKDOWN: Style = {
  plain: (text) => text,
  // Parsers disagree on longer delimiters, and some let a backslash escape the closing one.
  code: (text) => `\`${text.replaceAll('`', "'").replace(/^.*\\$/, ' $& ')}\``,
  strong: (written) => `**${written}**`,
  // A link definition would end at a bracket, even at one in code.
  link: (written, url) => `[${written.replaceAll('[', '(').replaceAll(']', ')')}](${url})`,
  line: (written) => written.replace(OPENS_BLOCK, '\\$&'),
};

/** Parsers disagree on how a pipe in code is escaped. */
export const TABLE_CELL: Style = { ...MARKDOWN, code: (text) => MARKDOWN.code(text.replaceAll('|', '¦')) };

const escapeHtml = (text: string) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

export const HTML: Style = {
  plain: escapeHtml,
  code: (text) => `<code>${escapeHtml(text)}</code>`,
  strong: (written) => `<b>${written}</b>`,
  link: (written, url) => `<a href="${escapeHtml(url)}">${written}</a>`,
  line: (written) => written,
};

function words(text: string, style: Style): string {
  const runs: { plain: boolean; words: string[] }[] = [];
  for (const word of text.split(' ')) {
    const plain = PLAIN.test(word) && !COMMIT.test(word);
    const last = runs.at(-1);
    if (last?.plain === plain) last.words.push(word);
    else runs.push({ plain, words: [word] });
  }
  return runs.map((run) => style[run.plain ? 'plain' : 'code'](run.words.join(' '))).join(' ');
}

/** The URL with nothing in it that could end a link, or undefined unless it is for the web. */
function destination(url: string): string | undefined {
  const parsed = URL.parse(url);
  if (!parsed || !/^https?:$/.test(parsed.protocol)) return undefined;
  return parsed.href.replace(/[()|`\\"'*]/g, (found) => `%${found.charCodeAt(0).toString(16).toUpperCase()}`);
}

function textOf(span: Span): string {
  if (typeof span === 'string') return span;
  if ('code' in span) return span.code;
  return 'strong' in span ? span.strong : span.link;
}

function write(span: Span, text: string, style: Style): string {
  if (typeof span === 'string') return words(text, style);
  if ('code' in span) return style.code(text);
  if ('strong' in span) return style.strong(words(text, style));
  const url = destination(span.url);
  return url ? style.link(words(text, style), url) : words(text, style);
}

/** A line, cut after `most` characters of its text. */
export function writeLine(line: Line, style: Style, most: number): string {
  let written = '';
  let left = most;
  for (const span of [line].flat()) {
    if (left <= 0) break;
    const text = clip(oneLine(textOf(span)), left);
    left -= text.length;
    const closing = (written && typeof span === 'string' && CLOSING.exec(text)?.[0].trim()) || '';
    const rest = text.slice(closing.length).trim();
    written += closing + (rest && `${written && ' '}${write(span, rest, style)}`);
  }
  return style.line(written);
}
