import * as z from 'zod';
import { validate } from '../../base/validate.ts';
import { readYaml } from '../../base/yaml/index.ts';
import { type Addon, type AddonVersion, minorOf } from '../../model/observer.ts';
import type { VersionListing } from '../../model/surroundings.ts';

const Table = z.object({
  versions: z
    .array(
      z.object({
        chart_version: z.string().nullish(),
        kube: z.array(z.string()).nullish(),
      }),
    )
    .refine((versions) => versions.some(({ chart_version }) => chart_version), 'must have one with a chart_version'),
});

/** The chart versions in one of Plural's compatibility tables. */
export function versionsIn(content: Buffer, url: string): AddonVersion[] {
  const [document = { value: {}, placeOf: () => ({ file: url }) }] = readYaml(content, url);
  return validate(Table, document).versions.flatMap(({ chart_version: version, kube }) =>
    version ? { version, kubernetesVersions: (kube ?? []).map(minorOf) } : [],
  );
}

/** Neither EKS nor a table gives dates. */
export function listingOfAddon({ kubernetesVersions }: Addon, all: AddonVersion[]): VersionListing {
  const fitting = all.filter((each) => kubernetesVersions.every((wanted) => each.kubernetesVersions.includes(wanted)));
  return { tags: fitting.map(({ version }) => version), datesOf: async (tags) => tags.map(() => 0) };
}
