import type { Ref, Resource } from './resource.ts';
import type { SecretRef } from './secret.ts';

/** The volume of a test's Job that holds its suite, and the file in it. */
export const SUITE_VOLUME = 'davit-suite';
export const SUITE_FILE = 'suite.tgz';

/** Where an integration test's files are. */
export interface SuiteSource {
  url: string;
  ref: string;
  folder: string;
  /** More files, named from the repository's root. */
  files: string[];
  /** Leads to the repository's login, as JSON. */
  login?: SecretRef | undefined;
}

export interface FetchedSuite {
  commit: string;
  /** A blob of a gzipped tar archive, in base64. */
  archive: string;
}

/** One run's request for a suite. The function that reaches git answers it, so the one that runs checks needs no login. */
export type TestSuite = Resource<
  { source: SuiteSource; sentinel: Ref },
  { askedAt?: number; fetched?: FetchedSuite; fault?: string }
>;
