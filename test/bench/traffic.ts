import { configMap, namespace } from '../support/manifests.ts';
import { helmApp, kustomizeApp, plainApp } from './apps.ts';
import { pathOf } from './arena.ts';

const CANARY = { stages: ['K8S_CANARY_ROLLOUT', 'K8S_PRIMARY_ROLLOUT', 'K8S_CANARY_CLEAN'].map((name) => ({ name })) };
const canaryApp = (name) => ({ ...plainApp(name), pipeline: CANARY });
const several = (count, kind, make) => Array.from({ length: count }, (_, index) => make(`${kind}-${index}`));

/** What a team does to its applications all day. */
export class Traffic {
  readonly apps = [
    ...several(24, 'plain', plainApp),
    ...several(6, 'helm', helmApp),
    ...several(6, 'kustomize', kustomizeApp),
    ...several(4, 'canary', canaryApp),
  ];
  private readonly versions = new Map();

  constructor(
    private readonly arena,
    private readonly davit,
    private readonly random,
  ) {}

  async setUp() {
    await this.arena.kube('POST', '/api/v1/namespaces', namespace(this.apps[0].namespace));
    await this.push(this.apps);
  }

  act() {
    const app = this.random.pick(this.apps);
    const share = this.random.below(100);
    if (share < 35) return this.push([app]);
    if (share < 40) return this.rollBack(app);
    if (share < 50) return this.editByHand(app);
    if (share < 65) return this.davit.call('POST', `/v1/applications/${app.name}/refresh`);
    return this.read(app);
  }

  /** All that have been made, with how many of them failed. */
  async deployments() {
    const all = [];
    for (const { name } of this.apps) {
      const { items } = await this.davit.call('GET', `/v1/applications/${name}/deployments?limit=1000`);
      all.push(...items);
    }
    return { deployments: all.length, failures: all.filter(({ status }) => status === 'FAILURE').length };
  }

  async push(apps) {
    const { arena, davit } = this;
    const files = apps.flatMap((app) => {
      const version = this.versions.get(app) ?? 0;
      this.versions.set(app, version + 1);
      const changed = { ...app.at(version).files, ...davit.filesOf(app) };
      return Object.entries(changed).map(([file, text]) => [`apps/${app.name}/${file}`, text]);
    });
    const after = await arena.commit(Object.fromEntries(files));
    await davit.prepare({ url: arena.url, after, paths: files.map(([path]) => path) })();
    await arena.processes.until('the push was deployed', () => davit.finished(apps, after), 250);
  }

  /** One that has nothing to go back to is refused, which is traffic too. */
  private async rollBack({ name }) {
    const { id } = await this.davit.call('POST', `/v1/applications/${name}/rollback`);
    const over = async () => (await this.davit.call('GET', `/v1/deployments/${id}`)).finishedAt;
    if (id) await this.arena.processes.until('the rollback ended', over, 250);
  }

  /** It stays as drift until the application's next deployment. */
  private editByHand({ name, namespace }) {
    const data = { value: this.random.hex() };
    return this.arena.kube('PATCH', pathOf(configMap(name, {}, { namespace })), { data });
  }

  private async read({ name }) {
    const get = (path) => this.davit.call('GET', `/v1/${path}`);
    const [{ id }] = (await get(`applications/${name}/deployments`)).items;
    const lists = ['applications', 'audit', `applications/${name}/diff`, `applications/${name}/resources`];
    for (const path of [...lists, `deployments/${id}/logs`]) {
      const { status, detail } = await get(path);
      if (status >= 400) throw new Error(`GET /v1/${path}: ${detail}`);
    }
  }
}
