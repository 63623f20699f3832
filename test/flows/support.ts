import { servicesOf } from '../../lib/app/services.ts';
import { documentId } from '../../lib/model/registry.ts';
import { plural } from '../plural/documents.ts';
import { startPreviews } from '../previews/support.ts';
import { kube } from '../support/cluster.ts';
import { eventually } from '../support/davit.ts';
import { yaml } from '../support/manifests.ts';

/** Between a pull request and its environment lie a preview, a flow, a pass and a deployment. */
const PATIENCE = 60_000;

/** The reference service's files: a ConfigMap with a value, and the configuration that it was given. */
export const webFiles = (value) => ({
  'web/map.yaml.liquid': `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata:\n  value: "${value}"\n  given: {{ configuration | toJson | toJson }}\n`,
});

/** A Davit on a git host, with the service `web`, the Flow `shop` and the template `web`, all deployed. */
export async function startFlow({ flow = {}, template = {}, service = {}, more = [], files = {}, ...options } = {}) {
  const { davit, host, previews } = await startPreviews(options);
  const documents = (own = template) => [
    plural('ServiceDeployment', 'web', {
      ...{ namespace: davit.ns, repositoryRef: { name: 'shop' }, git: { ref: 'main', folder: 'web' } },
      ...{ flowRef: { name: 'shop' }, ...service },
    }),
    plural('Flow', 'shop', flow),
    plural('PreviewEnvironmentTemplate', 'web', {
      ...{ flowRef: { name: 'shop' }, referenceServiceRef: { name: 'web' }, template: {} },
      ...own,
    }),
    ...more,
  ];
  const declare = (all, others = {}) => davit.push({ '.davit/all.yaml': yaml(...all), ...others });
  await davit.finished('web', await declare(documents(), { ...webFiles('main'), ...files }));

  return { davit, host, previews, environments: { documents, declare, ...environmentsOf(davit, host, previews) } };
}

/** `source` is the Repository that the Flow is in. */
export function environmentsOf(davit, host, previews, source = 'shop') {
  const list = async () => (await davit.call('GET /v1/environments')).items;
  const namespaceOf = (number) => `${davit.ns}-pr-${number}`;
  const flow = () =>
    previews.item('Flow', documentId(`Repository/${source}`, { kind: 'Flow', namespace: 'default', name: 'shop' }));
  return {
    list,
    flow,
    namespaceOf,
    reach: (number, wanted) =>
      eventually(async () => {
        const found = (await list()).find(({ pullRequest }) => pullRequest.number === number);
        expect({ ...found, logged: davit.logged }).toMatchObject(wanted);
        return found;
      }, PATIENCE),
    data: async (number) => (await kube('GET', `/api/v1/namespaces/${namespaceOf(number)}/configmaps/web`)).body.data,
    says: (number, pattern) =>
      eventually(async () => {
        const own = (await host.comments(number)).filter(({ body }) => body.includes('Preview environment'));
        expect(own.map(({ body }) => body)).toEqual([expect.stringMatching(pattern)]);
        return own[0].body;
      }),
    /** Its application is gone, and its namespace is going or gone. */
    async gone(number) {
      await eventually(() => expect(davit.app(`web-pr-${number}`)).rejects.toMatchObject({ status: 404 }), PATIENCE);
      const { status, body } = await kube('GET', `/api/v1/namespaces/${namespaceOf(number)}`);
      expect(status === 404 || !!body.metadata.deletionTimestamp).toBe(true);
    },
    /** The names of the applications that the repository remembers. */
    async remembered() {
      const { status } = await previews.item('Repository', 'shop');
      return (await servicesOf(davit.host).blobs.get(status.index)).map(({ name }) => name);
    },
    async close(number) {
      await host.close(number);
      await previews.changed(number);
    },
    /** Waits until the flow has nothing more to do for now. */
    rested: () =>
      eventually(async () => {
        const { lease, dueAt } = await flow();
        expect([lease, dueAt > davit.clock.now()]).toEqual([undefined, true]);
      }),
  };
}
