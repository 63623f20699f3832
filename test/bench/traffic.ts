import { configMap, namespace } from '../support/manifests.ts';
import { helmApp, kustomizeApp, plainApp } from './apps.ts';
import { pathOf } from './arena.ts';

const CANARY = { stages: ['K8S_CANARY_ROLLOUT', 'K8S_PRIMARY_ROLLOUT', 'K8S_CANARY_CLEAN'].map((name) => ({ name })) };
const canaryApp = (name, seed) => ({ ...plainApp(name, seed), pipeline: CANARY });

export function mixedApps(seed) {
  const several = (count, kind, make) => Array.from({ length: count }, (_, index) => make(`${kind}-${index}`, seed));
  return [
    ...several(24, 'plain', plainApp),
    ...several(6, 'helm', helmApp),
    ...several(6, 'kustomize', kustomizeApp),
    ...several(4, 'canary', canaryApp),
  ];
}

/** What a team does to its applications all day. */
export class Traffic {
  private readonly versions = new Map();

  constructor(
    private readonly arena,
    private readonly davit,
    readonly apps,
  ) {}

  async setUp() {
    await this.arena.kube('POST', '/api/v1/namespaces', namespace(this.apps[0].namespace));
    return this.push(this.apps);
  }

  act(random) {
    const app = random.pick(this.apps);
    const share = random.below(100);
    if (share < 35) return this.push([app]);
    if (share < 40) return this.rollBack(app);
    if (share < 50) return this.editByHand(app, random.hex());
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

  /** What a commit of the applications' next versions holds. */
  nextFiles(apps) {
    const files = apps.flatMap((app) => {
      const version = this.versions.get(app) ?? 0;
      this.versions.set(app, version + 1);
      const changed = { ...app.at(version).files, ...this.davit.filesOf(app) };
      return Object.entries(changed).map(([file, text]) => [`apps/${app.name}/${file}`, text]);
    });
    return Object.fromEntries(files);
  }

  /** Returns the commit, once it is deployed. */
  async push(apps) {
    const { arena, davit } = this;
    const files = this.nextFiles(apps);
    const after = await arena.commit(files);
    await davit.prepare({ url: arena.url, after, paths: Object.keys(files) })();
    await arena.processes.until('the push was deployed', () => davit.finished(apps, after), 250);
    return after;
  }

  /** One that has nothing to go back to is refused, which is traffic too. */
  private async rollBack({ name }) {
    const { id } = await this.davit.call('POST', `/v1/applications/${name}/rollback`);
    const over = async () => (await this.davit.call('GET', `/v1/deployments/${id}`)).finishedAt;
    if (id) await this.arena.processes.until('the rollback ended', over, 250);
  }

  /** It stays as drift until the application's next deployment. */
  private editByHand({ name, namespace }, value) {
    return this.arena.kube('PATCH', pathOf(configMap(name, {}, { namespace })), { data: { value } });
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
