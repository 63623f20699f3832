import { InvalidInput } from '../../base/errors.ts';
import { lineOfRepeatedKey } from '../../base/yaml/repeats.ts';
import type { Step } from '../../model/steps.ts';
import { lazily } from '../faults.ts';
import type { Job } from '../job.ts';
import { documentsIn, secretsAmong, withoutValues } from '../output.ts';
import { documentsOf, type Renderer, streamOf } from '../stream.ts';
import { Layout } from './layout.ts';

export async function kustomize(job: Job, step: Step<'kustomize'>, home = job.home): Promise<Renderer> {
  const { path, version, options } = step;
  const place = lazily(step, ['path']);
  const { path: folder, type } = await job.find(home, home.view.folder, path, place);
  if (type !== 'directory') throw new InvalidInput(`${path} must be a folder with a kustomization in it`, place);
  const layout = new Layout(job, /none$/i.test(options['load-restrictor'] ?? options.load_restrictor ?? ''));
  const root = await layout.add({ origin: home, folder }, place);
  const program = await job.tool('kustomize', version);
  const args = ['build', root, ...(options.reorder ? [`--reorder=${options.reorder}`] : [])];

  return {
    async run(piped) {
      const result = await job.run({
        program,
        args,
        files: piped ? layout.withResource(root, piped.text()) : layout.files,
      });
      if ('output' in result) return streamOf(job, result.output.join(''), step.placeOf([]));
      const held = [...job.secrets, ...secretsAmong(piped ? documentsOf(piped) : [])];
      throw new InvalidInput(`kustomize: ${explain(result.complaint, layout, held)}`, step.placeOf([]));
    },
  };
}

/** A file that is not YAML throws here, with its line. */
function explain(complaint: string, { manifests, secrets, names }: Layout, more: string[]): string {
  const held = secretsAmong([...manifests].flatMap(([name, content]) => documentsIn(content, name)));
  if (/mapping key .* already defined/.test(complaint)) refuseRepeatedKey(manifests);
  const assigned = secrets.flatMap((text) => text.split('\n').map((line) => line.replace(/^[^=]*=/, '')));
  const said = complaint.replace(/^(# Warning|Flag --).*\n/gm, '').replace(/^Error: /, '');
  const named = [...names].reduce((text, [laid, name]) => text.replaceAll(laid, () => name), said);
  // A patch is quoted whole, and may be for a Secret. One that matches nothing is only named, as "Kind.v1.group/name".
  const unquoted = named.replace(
    /((?:from|patch:?) )(?!"[\w.[\]-]+\/[^\s"]+")\[?(?:patch: )?["[].*/s,
    '$1the text given',
  );
  return withoutValues(unquoted, [...held, ...secrets, ...assigned, ...more]);
}

/** Kustomize does not say in which file. */
function refuseRepeatedKey(manifests: Layout['manifests']): void {
  for (const [file, content] of manifests) {
    const line = lineOfRepeatedKey(String(content));
    if (line) throw new InvalidInput('this key is repeated, which Kustomize does not allow', { file, line });
  }
}
