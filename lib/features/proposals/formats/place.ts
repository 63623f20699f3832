/** What a template has printed, and the filter that formatted it, if its last one did. */
export interface Printed {
  text: string;
  filter?: string | undefined;
}

/** A part of a file that has its own rules, such as a string or a comment. Its patterns are sticky. */
export interface Place {
  /** The value as text in this place, or undefined if it cannot be that. */
  write(value: Printed): string | undefined;
  end?: RegExp;
  /** What starts a place within it. With no place it is passed over, as an escaped quote is. */
  inner?: [start: RegExp, place?: (start: RegExpExecArray) => Place][];
}

/** Words, numbers, versions, paths and plain addresses. No format takes one for the end of a string or a statement. */
export const WORD = /^[\p{L}\p{M}\p{N}_.,:/@+=-]*$/u;

export const isPlain = (text: string): boolean => WORD.test(text.replace(/(?<!:) /g, ''));

export const isOneLine = (text: string): boolean => !/[\p{Cc}\p{Zl}\p{Zp}]/u.test(text);

/** For a place that takes a value as it is, or not at all. */
export function taking(fits: (text: string) => boolean): Place['write'] {
  return ({ text }) => (fits(text) ? text : undefined);
}

/** Whether a filter has written it as JSON, or as a string in double quotes. */
export const isLiteral = ({ filter = '' }: Printed): boolean => /^quote$|json/i.test(filter);

/** Finds the place at each of some offsets, which must come in order. One that splits a token has none. */
export function placesIn(text: string, outermost: Place): (offset: number) => Place | undefined {
  const open = [outermost];
  let at = 0;
  const take = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = at;
    const match = pattern.exec(text);
    at += match?.[0].length ?? 0;
    return match;
  };
  const step = ({ end, inner = [] }: Place): void => {
    if (end && take(end)) return void open.pop();
    for (const [start, place] of inner) {
      const match = take(start);
      if (match && place) open.push(place(match));
      if (match) return;
    }
    at++;
  };
  return (offset) => {
    while (at < offset) step(open.at(-1) as Place);
    return at === offset ? open.at(-1) : undefined;
  };
}
