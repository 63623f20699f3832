export interface ChangedFile {
  path: string;
  /** Its text before and after the change. There is none where it is absent, or is no regular file. */
  texts(): Promise<(Buffer | string)[]>;
  /** For a submodule: what has changed inside it. */
  inside?: (() => Promise<Span>) | undefined;
}

/** A commit, or one `davit apply`. */
export interface Contribution {
  /** The names and emails of those who made it. */
  authors: string[];
  /** Of a merge, only those that differ from every side. */
  files: ChangedFile[];
  merge?: boolean;
  /** What came before it is out of reach, so `files` has all that there were at that time. */
  edge?: boolean;
}

/** What lies between two states of a source. */
export interface Span {
  contributions: Contribution[];
  /** Why some may be missing. */
  gap?: string | undefined;
  /** The earlier state is not one that the later comes from. */
  diverged?: boolean;
}

/** The way to one state of a source from an earlier one, or from its beginning. Nothing is fetched until it is called. */
export type History = (from: string | undefined) => Promise<Span>;

export const TOO_LONG = 'its history is longer than Davit reads';
