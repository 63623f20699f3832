import semver from 'semver';
import * as z from 'zod';

/** `!=1.2.3` or `!1.2.3`, which npm's ranges lack. */
const EXCLUSION = /!=?\s*([^\s,]+)/g;

/** Alternatives, each a range with the versions that it leaves out. */
export function alternativesOf(constraints: string): { range: string; excluded: string[] }[] {
  return constraints.split('||').map((alternative) => ({
    range: alternative.replace(EXCLUSION, '').replaceAll('==', '=').replaceAll(',', ' '),
    excluded: Array.from(alternative.matchAll(EXCLUSION), ([, version]) => version as string),
  }));
}

const Constraints = z
  .string()
  .max(200)
  .refine(
    (text) =>
      alternativesOf(text).every(({ range, excluded }) => [range, ...excluded].every((r) => semver.validRange(r))),
    'must be a range of versions, such as ">=1.2.0 <2.0.0"',
  );

/** How to choose among tags: the highest version that fits. */
export const Selection = z.strictObject({
  semver: z.strictObject({
    constraints: Constraints.optional(),
    /** Lets prereleases in: all of them, or those with one of these identifiers. */
    prereleases: z.strictObject({ identifiers: z.array(z.string()).optional() }).optional(),
  }),
});
export type Selection = z.infer<typeof Selection>;

/** Tags that are not versions, with or without a `v`, are passed over. */
export function select(tags: string[], { semver: { constraints = '', prereleases } }: Selection): string | undefined {
  const { identifiers = [] } = prereleases ?? {};
  const alternatives = alternativesOf(constraints);
  const fits = (tag: string): boolean => {
    const version = semver.parse(tag);
    if (!version) return false;
    const named = identifiers.length === 0 || identifiers.some((each) => version.prerelease.includes(each));
    if (version.prerelease.length > 0 && !(prereleases && named)) return false;
    const within = (range: string) => semver.satisfies(version, range, { includePrerelease: true });
    return alternatives.some(({ range, excluded }) => within(range) && !excluded.some(within));
  };
  return tags.filter(fits).sort().sort(semver.compareBuild).at(-1);
}
