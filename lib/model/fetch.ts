import { isIP } from 'node:net';
import { posix } from 'node:path';
import * as z from 'zod';
import { addressFault } from '../base/http.ts';
import { parseImage } from './image.ts';
import { isExposedHttp } from './loopback.ts';
import { ancestryOf } from './patterns.ts';
import { GitBranch, GitUrl } from './remote.ts';
import { Selection } from './selection.ts';

/** A path with no `.`, `..` or spare slash. The top is ''. */
export function tidyPath(path: string): string {
  return posix.normalize(path.replace(/^\/+/, '')).replace(/^\.\/?$|\/$/, '');
}

export function climbs(tidy: string): boolean {
  return tidy === '..' || tidy.startsWith('../');
}

const InnerPath = z
  .string()
  .max(1000)
  .refine((path) => !climbs(tidyPath(path)) && !path.includes('\0'), 'must stay inside its folder');

const ConfigName = z.string().regex(/^[a-z\d]([a-z\d.-]{0,251}[a-z\d])?$/, 'must be the name of an object');

/** A Secret or ConfigMap, as `{name}`. */
export const ConfigLink = z.strictObject({ name: ConfigName });

/** An address that is written out is refused with no look-up, and so by `davit validate` too. */
const reachable = (hostOf: (text: string) => string | undefined) =>
  z
    .string()
    .max(2000)
    .superRefine((text, context) => {
      const address = hostOf(text)?.replace(/^\[|\]$/g, '') ?? '';
      const fault = isIP(address) && addressFault(address, false);
      if (fault) context.addIssue({ code: 'custom', message: `leads to ${address}, which ${fault}`, continue: false });
    });
const Address = reachable((url) => URL.parse(url)?.hostname);

const GitAddress = reachable(
  (url) => (URL.parse(url) ?? URL.parse(`ssh://${url.replace(/:(?![^[]*\])/, '/')}`))?.hostname,
);

const isWebUrl = (text: string): boolean => /^https?:\/\/[^/@]+(\/|$)/i.test(text) && URL.canParse(text);

const Reference = reachable((text) => URL.parse(`https://${parseImage(text)?.host}`)?.hostname).refine(
  parseImage,
  'must be an image, such as ghcr.io/acme/shop:1.2 or ghcr.io/acme/shop@sha256:...',
);

const isBare = (reference: string): boolean => !(parseImage(reference)?.tag ?? parseImage(reference)?.digest);
const BARE = { path: ['tagSelection'], error: 'needs an image with no tag or digest' };

const Placed = ConfigLink.extend({ directoryPath: InnerPath.optional() });

/** Files that are written out, and then those of Secrets and ConfigMaps. A later one replaces an earlier. */
export const Inline = z.strictObject({
  paths: z
    .record(z.string(), z.string())
    .refine(
      (paths) => Object.keys(paths).every((path) => InnerPath.safeParse(path).success && tidyPath(path)),
      'must name files inside their folder',
    )
    .optional(),
  pathsFrom: z
    .array(
      z
        .strictObject({ secretRef: Placed.optional(), configMapRef: Placed.optional() })
        .refine((from) => !from.secretRef !== !from.configMapRef, 'needs exactly one of secretRef and configMapRef'),
    )
    .optional(),
});
export type Inline = z.infer<typeof Inline>;

const Git = z
  .strictObject({
    url: GitAddress.pipe(GitUrl),
    ref: GitBranch.optional(),
    refSelection: Selection.optional(),
    secretRef: ConfigLink.optional(),
    subPath: InnerPath.optional(),
    /** Takes a Git LFS pointer as it is. Without this, reading one is refused. */
    lfsSkipSmudge: z.boolean().optional(),
    /** No effect: a login is always sent that way. */
    forceHTTPBasicAuth: z.boolean().optional(),
    /** No effect: the one commit is fetched, however old it is. */
    depth: z.int().min(0).optional(),
  })
  .refine(({ ref, refSelection }) => !ref !== !refSelection, 'needs exactly one of ref and refSelection');

const Http = z
  .strictObject({
    url: Address.refine(isWebUrl, 'must be an http or https URL with no user name or password'),
    sha256: z
      .string()
      .regex(/^[\da-f]{64}$/i, 'must be 64 hex digits')
      .optional(),
    secretRef: ConfigLink.optional(),
    subPath: InnerPath.optional(),
  })
  .refine(({ url, sha256, secretRef }) => !isExposedHttp(url) || (sha256 && !secretRef), {
    path: ['url'],
    error: 'must use https, unless the fetch has a sha256 and no secretRef',
  });

const REGISTRY = { tagSelection: Selection.optional(), secretRef: ConfigLink.optional() };

const Image = z
  .strictObject({ url: Reference, ...REGISTRY, subPath: InnerPath.optional() })
  .refine(({ url, tagSelection }) => !tagSelection || isBare(url), BARE);

const Bundle = z
  .strictObject({ image: Reference, ...REGISTRY })
  .refine(({ image, tagSelection }) => !tagSelection || isBare(image), BARE);

const Chart = z
  .strictObject({
    name: z.string().regex(/^[\w.-]+(\/[\w.-]+)*$/, 'must be the name of a chart'),
    version: z.string().max(200).optional(),
    repository: z
      .strictObject({
        url: Address.refine(
          (url) => isWebUrl(url.replace(/^oci:/, 'https:')),
          'must be an https or oci URL with no user name or password',
        ),
        secretRef: ConfigLink.optional(),
      })
      .optional(),
  })
  .refine(
    ({ name, repository }) => repository || name.includes('/'),
    'needs a repository, or a name like stable/redis',
  );

const WAYS = {
  inline: Inline.optional(),
  git: Git.optional(),
  http: Http.optional(),
  image: Image.optional(),
  imgpkgBundle: Bundle.optional(),
  helmChart: Chart.optional(),
};
const NAMES = Object.keys(WAYS) as (keyof typeof WAYS)[];

/** One way to get files, and the folder that they go to. */
export const Fetch = z
  .strictObject({ ...WAYS, path: InnerPath.optional() })
  .refine((fetch) => NAMES.filter((way) => fetch[way]).length === 1, `needs exactly one of ${NAMES.join(', ')}`);
export type Fetch = z.infer<typeof Fetch>;

/** Where each fetch lands: at its path, or else at its index, or at the top if it is the only one. */
export function foldersOf(fetches: Fetch[]): string[] {
  return fetches.map(({ path }, index) => tidyPath(path || (fetches.length === 1 ? '' : String(index))));
}

const MAX_FETCHES = 32;

export const Fetches = z
  .array(Fetch)
  .min(1)
  .max(MAX_FETCHES, { abort: true })
  .superRefine((fetches, context) => {
    const folders = foldersOf(fetches);
    for (const [index, folder] of folders.entries()) {
      const other = folders.findIndex((each, at) => at !== index && ancestryOf(folder).includes(each));
      if (other >= 0)
        context.addIssue({ code: 'custom', path: [index, 'path'], message: `overlaps the folder of fetch ${other}` });
    }
  });
