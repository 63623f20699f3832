import semver, { type SemVer } from 'semver';
import { alternativesOf } from './selection.ts';

const LEADING_ZEROS = /\b0+(?=\d)/g;
/** A version that stops short of three numbers, and has a prerelease. */
const SHORT_PRERELEASE = /(?<![\w.+-])(v?[\dx*]+)(\.[\dx*]+)?(?=-\w)/gi;

/** Helm's ranges, in npm's terms. An alternative that names any prerelease lets all of them in. */
function alternativesIn(constraints: string) {
  const text = constraints
    .replace(/=([<>])/g, '$1=')
    .replace(LEADING_ZEROS, '')
    .replace(SHORT_PRERELEASE, (_, major, minor = '.x') => `${major}${minor}.x`);
  return alternativesOf(text).map(({ range, excluded }) => ({
    range,
    excluded,
    options: { includePrerelease: /\S-\w/.test([range, ...excluded].join(' ')) },
  }));
}

/** As Helm reads one: `1.2` and `2024.01.5` are versions too. */
export function chartVersionOf(text: string): SemVer | null {
  const whole = text.replace(/^(v?\d+)(\.\d+)?(?=$|[-+])/, (_, major, minor = '.0') => `${major}${minor}.0`);
  return semver.parse(whole, { loose: true });
}

export function isChartRange(constraints: string): boolean {
  return alternativesIn(constraints).every(({ range, excluded }) =>
    [range, ...excluded].every((each) => semver.validRange(each)),
  );
}

export function fitsChartRange(text: string, constraints: string): boolean {
  if (text === constraints) return true;
  const version = chartVersionOf(text);
  if (!version || !isChartRange(constraints)) return false;
  return alternativesIn(constraints).some(({ range, excluded, options }) => {
    const within = (each: string) => semver.satisfies(version, each, options);
    return within(range) && !excluded.some(within);
  });
}
