import { unicodeEscape } from '../../../base/text.ts';
import { isLiteral, isOneLine, isPlain, type Place, type Printed, taking, WORD } from './place.ts';

const ESCAPED: [RegExp] = [/\\./sy];

/** Anything more would be an expression, a reference or a dotted key. */
const NAME_OR_NUMBER = /^(-?\d[\d.]*|[\w-]+)$/;

/** By the escapes that HCL and TOML share. */
const escaped = (text: string): string =>
  text.replace(/["\\\n]|\p{Cc}/gu, (each) =>
    /["\\\n]/.test(each) ? JSON.stringify(each).slice(1, -1) : unicodeEscape(each),
  );

const comment = (): Place => ({ write: taking(isOneLine), end: /\n/y });

/** Its text is often another language's, so it takes only what is plain in all. `word` ends it, on a line of its own. */
function heredoc(word: string, indent: string): Place {
  return {
    write: taking((text) => isPlain(text) && !word.includes(text.trim())),
    end: new RegExp(`\\n${indent}${word.replace(/\./g, '\\.')}(?=\\r?\\n|$)`, 'y'),
  };
}

/** The next value could bring the brace, so a sign at the end is escaped too. */
const uninterpolated = (text: string): string => text.replace(/[$%](?=\{|$)/g, unicodeEscape);

function hcl(end?: RegExp): Place {
  return {
    write: (value) => (isLiteral(value) ? uninterpolated(value.text) : NAME_OR_NUMBER.exec(value.text)?.[0]),
    ...(end && { end }),
    inner: [
      [/"/y, hclString],
      [/#|\/\//y, comment],
      [/\/\*/y, () => ({ write: taking((text) => isPlain(text) && !text.startsWith('/')), end: /\*\//y })],
      [/<<-?([\w-]+)(?=\r?\n)/y, ([, word]) => ({ ...heredoc(word as string, '[ \\t]*'), inner: INTERPOLATIONS })],
      [/\{/y, () => hcl(/\}/y)],
    ],
  };
}

const INTERPOLATIONS: NonNullable<Place['inner']> = [[/\$\$\{|%%\{/y], [/[$%]\{/y, () => hcl(/\}/y)]];

const hclString = (): Place => ({
  write: ({ text }) => uninterpolated(escaped(text)).replace(/^\{/, unicodeEscape),
  end: /"/y,
  inner: [ESCAPED, ...INTERPOLATIONS],
});

const tomlString = (end: RegExp) => (): Place => ({ write: ({ text }) => escaped(text), end, inner: [ESCAPED] });
const tomlLiteral = (end: RegExp) => (): Place => ({
  write: taking((text) => isOneLine(text) && !text.includes("'")),
  end,
});

const TOML: Place = {
  write: (value) => (isLiteral(value) ? value.text : NAME_OR_NUMBER.exec(value.text)?.[0]),
  inner: [
    [/"""/y, tomlString(/"{3,5}/y)],
    [/"/y, tomlString(/"/y)],
    [/'''/y, tomlLiteral(/'{3,5}/y)],
    [/'/y, tomlLiteral(/'/y)],
    [/#/y, comment],
  ],
};

const inSingleQuotes = (text: string): string => text.replaceAll("'", `'\\''`);

function shellWord(value: Printed): string {
  if (isLiteral(value) && value.text.startsWith('"')) return value.text.replace(/[$`]/g, '\\$&');
  return WORD.test(value.text) ? value.text : `'${inSingleQuotes(value.text)}'`;
}

/** Where the shell reads a value again, as a name, a sum or a command. */
const reread = (end: RegExp, inner: Place['inner'] = []): Place => ({
  write: taking((text) => NAME_OR_NUMBER.test(text)),
  end,
  inner,
});

const sum = (end: RegExp): Place => reread(end, [[/\(/y, () => sum(/\)/y)]]);

const EXPANSIONS: NonNullable<Place['inner']> = [
  ESCAPED,
  [/`/y, () => reread(/`/y, [ESCAPED])],
  [/\$\(\(/y, () => sum(/\)\)/y)],
  [/\$\(/y, () => shell(/\)/y)],
  [
    /\$\{/y,
    () => ({ ...reread(/\}/y, [...EXPANSIONS, [/"/y, shellString]]), write: taking((text) => WORD.test(text)) }),
  ],
  [/\$[\w$#]/y],
];

const shellString = (): Place => ({
  write: ({ text }) => text.replace(/["$`\\]/g, '\\$&'),
  end: /"/y,
  inner: EXPANSIONS,
});

function shell(end?: RegExp): Place {
  return {
    write: shellWord,
    ...(end && { end }),
    inner: [
      ...EXPANSIONS,
      [/"/y, shellString],
      [/\$'/y, () => ({ write: taking(isPlain), end: /'/y, inner: [ESCAPED] })],
      [/'/y, () => ({ write: ({ text }) => inSingleQuotes(text), end: /'/y })],
      [/(?<![^\s;&|()])#/y, comment],
      [/<<</y],
      [/<<(-?)[ \t]*['"\\]?([\w.-]+)['"]?/y, ([, tabs, word]) => heredoc(word as string, tabs ? '\\t*' : '')],
      // Nothing says where any other ends.
      [/<</y, () => reread(/(?!)/y)],
      [/\(\(/y, () => sum(/\)\)/y)],
      [/\(/y, () => shell(/\)/y)],
      // Within it, a closing bracket ends a pattern.
      [/(?<![^\s;&|(])case(?=\s+\S+\s+in\s)/y, () => shell(/(?<=[\s;])esac\b/y)],
    ],
  };
}

/** Shells, Docker and the dotenv libraries each unescape in their own way, so nothing is taken that needs an escape. */
function dotenvString(end: RegExp, special: RegExp): Place {
  return { write: taking((text) => isOneLine(text) && !special.test(text)), end };
}

const DOTENV: Place = {
  write: (value) => {
    const fits = isLiteral(value) ? /^("[^"$`\\]*"|[\w.-]+)$/ : WORD;
    return fits.test(value.text) ? value.text : undefined;
  },
  inner: [
    [/"/y, () => ({ ...dotenvString(/"/y, /["$`\\]/), inner: [ESCAPED, [/\$\w/y]] })],
    [/(?<==[ \t]?)'/y, () => dotenvString(/'/y, /['\\]/)],
    [/(?<!\S)#/y, comment],
  ],
};

/** Nothing that starts a link, a tag, code or a template. */
const PROSE: Place = { write: taking((text) => isOneLine(text) && !/[`<>[\]{}\\|]/.test(text)) };

const UNKNOWN: Place = {
  write: (value) =>
    isPlain(isLiteral(value) ? value.text.replace(/[[\]{}"]/g, '') : value.text) ? value.text : undefined,
};

/** The place at the start of a file that is neither YAML nor JSON. */
export function outermostOf(file: string, text: string): Place {
  if (/\.(tf|tfvars|tofu|hcl)$/i.test(file)) return hcl();
  if (/\.toml$/i.test(file)) return TOML;
  if (/\.(sh|bash|envrc)$/i.test(file) || /^#!.*[/ ](ba|da)?sh\s/.test(text)) return shell();
  if (/\.env$|(^|\/)\.env\.[^/]+$/i.test(file)) return DOTENV;
  return /\.(md|markdown)$/i.test(file) ? PROSE : UNKNOWN;
}
