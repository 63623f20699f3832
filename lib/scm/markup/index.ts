import { clip } from '../../base/text.ts';
import type { Block, Line, Report, Section } from '../../model/scm.ts';
import { fit, type Piece, paragraphs, pieceOf, sizeOf } from './fit.ts';
import { HTML, MARKDOWN, TABLE_CELL, writeLine } from './line.ts';
import { visible } from './text.ts';

export interface Dialect {
  /** Whether `<details>` folds. Other hosts show the tag as text. */
  html: boolean;
  /** The bytes that a comment may have. */
  limit: number;
}

const LONGEST_PARAGRAPH = 4000;
const LONGEST_ITEM = 1000;
const LONGEST_SUMMARY = 200;

/**
 * GitLab finds quick actions, and some parsers the end of a block, by how a line starts, even in a block that CommonMark
 * would not have ended.
 */
const LOOKS_LIKE_MARKUP = /^[/`~>:<]/m;

function fenced(language: string, source: string, limit: number): Piece {
  // What is past the limit is never shown, and spelling out only makes a text longer.
  const shown = visible(clip(source, 2 * limit + 2)).replace(/\n$/, '');
  const text = LOOKS_LIKE_MARKUP.test(shown) ? shown.replace(/^(?=.)/gm, ' ') : shown;
  return pieceOf(text.length, (length) => {
    const part = clip(text, length).replace(/\n[^\n]{0,200}…$/, (end) => (length < text.length ? '\n…' : end));
    const longestRun = (part.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
    const fence = '`'.repeat(longestRun + 1);
    return `${fence}${language}\n${part}\n${fence}`;
  });
}

function rowsOf(head: string[], rows: string[], writeNote: (note: string) => string): Piece {
  return pieceOf(rows.length, (count) => {
    const note = count < rows.length ? [writeNote(`… and ${rows.length - count} more`)] : [];
    return [...head, ...rows.slice(0, count), ...note].join('\n');
  });
}

function table(head: string[], rows: Line[][]): Piece {
  const row = (cells: Line[]) =>
    `| ${head.map((_, column) => writeLine(cells[column] ?? '', TABLE_CELL, LONGEST_ITEM)).join(' | ')} |`;
  return rowsOf([row(head), `|${' --- |'.repeat(head.length)}`], rows.map(row), (note) => row([note]));
}

function section({ summary, blocks }: Section, dialect: Dialect): Piece {
  const [open, close] = dialect.html
    ? [`<details><summary>${writeLine(summary, HTML, LONGEST_SUMMARY)}</summary>`, '</details>']
    : [`#### ${writeLine(summary, MARKDOWN, LONGEST_SUMMARY)}`, ''];
  const frame = sizeOf(paragraphs([open, '.', close]));
  const pieces = blocks.map((block) => pieceFor(block, dialect));
  return {
    whole: paragraphs([open, ...pieces.map(({ whole }) => whole), close]),
    within: (room) => (room < frame ? '' : paragraphs([open, fit(pieces, room - frame), close])),
    optional: true,
  };
}

function pieceFor(block: Block | Section, dialect: Dialect): Piece {
  switch (block.type) {
    case 'heading':
      return pieceOf(LONGEST_ITEM, (most) => `### ${writeLine(block.text, MARKDOWN, most)}`);
    case 'text':
      return pieceOf(LONGEST_PARAGRAPH, (most) => writeLine(block.text, MARKDOWN, most));
    case 'list': {
      const item = (line: Line) => `- ${writeLine(line, MARKDOWN, LONGEST_ITEM)}`;
      return rowsOf([], block.items.map(item), item);
    }
    case 'table':
      return table(block.head, block.rows);
    case 'code':
      return fenced('', block.text, dialect.limit);
    case 'diff':
      return fenced('diff', block.text, dialect.limit);
    case 'section':
      return section(block, dialect);
  }
}

/** A report as a host's Markdown, within its limit. `marker` is the first line. */
export function writeReport({ blocks, url }: Report, dialect: Dialect, marker: string): string {
  const pieces = blocks.map((block) => pieceFor(block, dialect));
  const whole = paragraphs([marker, ...pieces.map((piece) => piece.whole)]).trimEnd();
  if (sizeOf(whole) <= dialect.limit) return whole;
  const link = url ? [{ link: 'Read all of it', url }, '.'] : [];
  const note = writeLine(['This was cut to fit in a comment.', ...link], MARKDOWN, LONGEST_ITEM);
  return paragraphs([marker, fit(pieces, dialect.limit - sizeOf(paragraphs([marker, '.', note]))), note]);
}
