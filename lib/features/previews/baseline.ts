import { isDeepStrictEqual } from 'node:util';
import { fingerprint } from '../../base/digest.ts';
import { InvalidInput } from '../../base/errors.ts';
import { childOf, isMap, mapScalars } from '../../base/yaml/plain.ts';
import type { Commit } from '../../git/index.ts';
import type { Application } from '../../model/application.ts';
import type { Manifest } from '../../model/manifest.ts';
import { maskerOf, type Render } from '../../model/render.ts';
import type { Repository } from '../../model/repository.ts';
import { Discovery } from '../delivery/discovery.ts';
import { Candidate } from '../delivery/examine.ts';
import type { Targets } from '../delivery/granted.ts';
import type { RosterEntry } from '../delivery/roster.ts';
import { worldOf } from '../registry/world.ts';
import { objectsByKey } from './objects.ts';
import { withOwnBranchAt } from './own-branch.ts';
import type { PreviewServices } from './services.ts';
import { blindRender, withStandIns } from './stand-ins.ts';
import { scratchBlobs, withPrevious } from './trial.ts';

/** What an application's new render is compared with. */
export interface Baseline {
  /** Absent if it has none, or none that can be shown. */
  render?: Render | undefined;
  /** It cannot be rendered with stand-ins even as it is deployed, for this reason. */
  needsSecrets?: string;
}

type Way = 'blind' | 'real';

interface Checkout {
  commit: Commit;
  discovery: Discovery;
}

/** The last success or else, as under a grant that only observes, the head of the branch. */
function storedRenderOf({ spec, status, deleted }: Application): string | undefined {
  return deleted ? undefined : (status.holdings.releases[0]?.render ?? spec.desired?.render);
}

/** Gives each application's stored render, in the terms of a render that has stand-ins for its secrets. */
export class Baselines {
  private readonly found = new Map<string, Promise<Baseline>>();
  private readonly commits = new Map<string, Promise<Checkout | undefined>>();
  private readonly rosterById: Map<string, RosterEntry>;

  constructor(
    private readonly services: PreviewServices,
    private readonly repository: Repository,
    private readonly roster: RosterEntry[],
    private readonly targets: Targets,
    private readonly standIns: boolean,
  ) {
    this.rosterById = new Map(roster.map((entry) => [entry.id, entry]));
  }

  of(application: Application): Promise<Baseline> {
    const baseline = this.found.get(application.id) ?? this.find(application);
    this.found.set(application.id, baseline);
    return baseline;
  }

  /** What is worked out for one deployment is kept, so that each further preview renders only its own side. */
  private async find(application: Application): Promise<Baseline> {
    const { blobs } = this.services;
    const { id, spec } = application;
    const ref = storedRenderOf(application);
    if (!ref) return {};
    if (!this.standIns || spec.desired?.terraform) return { render: await blobs.get<Render>(ref) };
    const note = `baselines/${id}`;
    // The same render may come from other ciphertexts, which have other stand-ins.
    const key = fingerprint([ref, spec.desired?.revision.content]);
    const noted = await blobs.getNote<{ key: string; render: string }>(note);
    if (noted?.key === key) return { render: await blobs.get<Render>(noted.render) };
    const stored = await blobs.get<Render>(ref);
    const baseline = await this.clean(application, stored);
    if (baseline?.render) await blobs.putNote(note, { key, render: await blobs.put(baseline.render) });
    return baseline ?? { render: stored };
  }

  /**
   * The stored render does not say where its secrets ended up, or in what form. So its commit is rendered with and
   * without them, only to learn that: the fields that differ are replaced, and all others stay as they are stored.
   * Undefined if it has decrypted nothing, and its commit no longer renders in either way.
   */
  private async clean(application: Application, render: Render): Promise<Baseline | undefined> {
    const blind = await this.renderAgain(application, 'blind', blindRender(render));
    if (blind.render && isDeepStrictEqual(blind.render.objects, render.objects)) return { render: blind.render };
    const real = (await this.renderAgain(application, 'real', render)).render;
    if (blind.render && real) return { render: withoutSecrets(render, blind.render, real) };
    if (!real && !render.secrets) return undefined;
    return { needsSecrets: blind.problem ?? 'the commit that is deployed can no longer be rendered' };
  }

  private async renderAgain(
    application: Application,
    way: Way,
    previous: Render,
  ): Promise<{ render?: Render; problem?: string | undefined }> {
    const { id, spec, status } = application;
    // Applications that are up to date share the branch's head, where their own commits might each need a fetch.
    const current = !spec.problem && !spec.orphaned && storedRenderOf(application) === spec.desired?.render;
    const release = status.holdings.releases[0] ?? spec.desired?.revision;
    const commitId = current ? this.repository.status.cursor?.commit : release?.commit.id;
    const [entry, found] = [this.rosterById.get(id), commitId && (await this.commitOf(commitId, way))];
    const listed = entry?.document && found ? found.discovery.of(entry) : undefined;
    if (!entry || !found || (entry.document && !listed)) return {};

    const real = withOwnBranchAt(this.targets, this.repository.spec, found.commit);
    const targets = way === 'real' ? real : withStandIns(real);
    const candidate = new Candidate(
      entry.file,
      found.commit,
      targets,
      listed && { listed, discovery: found.discovery },
    );
    const blobs = scratchBlobs();
    await candidate.read(this.repository);
    await candidate.render(blobs, await withPrevious(blobs, application, previous), false);
    const { problem, fresh, desired } = candidate;
    if (problem || !fresh || !desired) return { problem };
    await fresh.store();
    return { render: await blobs.get<Render>(desired.render) };
  }

  /** Undefined if the remote no longer has it, as after a force-push. A discovery keeps what it has decrypted, so each way has its own. */
  private commitOf(id: string, way: Way): Promise<Checkout | undefined> {
    const { spec } = this.repository;
    const load = async (): Promise<Checkout> => {
      const commit = await this.services.git.commit(spec, id);
      const targets = way === 'real' ? this.targets : withStandIns(this.targets);
      const world = () => worldOf(this.services, this.repository, this.roster, targets);
      return { commit, discovery: await Discovery.of(commit.tree, spec, [], world) };
    };
    const found =
      this.commits.get(way + id) ??
      load().catch((error) => (error instanceof InvalidInput ? undefined : Promise.reject(error)));
    this.commits.set(way + id, found);
    return found;
  }
}

/** The stored render, with what `blind` has wherever that differs from `real`. */
export function withoutSecrets(stored: Render, blind: Render, real: Render): Render {
  const mask = maskerOf(stored);
  const settle = (own: unknown, blinded: unknown, seen: unknown): unknown => {
    if (isDeepStrictEqual(own, blinded)) return own;
    const all = [own, blinded, seen];
    const child = (key: string | number): unknown =>
      settle(childOf(own, key), childOf(blinded, key), childOf(seen, key));
    if (all.every(isMap)) {
      const entries = Object.keys({ ...(own as object), ...(blinded as object) }).map((key) => [key, child(key)]);
      return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
    }
    if (Array.isArray(own) && all.every((list) => Array.isArray(list) && list.length === own.length))
      return own.map((_, index) => child(index));
    // A source outside the repository has moved since, or else a secret decides this.
    if (!isDeepStrictEqual(blinded, seen)) return blinded;
    return mapScalars(own, (value) => (typeof value === 'string' ? mask(value) : value));
  };
  const [own, blinded, seen] = [objectsByKey(stored), objectsByKey(blind), objectsByKey(real)];
  const objects = [...new Map([...blinded, ...own])].flatMap(([key, object]) => {
    const manifest = settle(own.get(key)?.manifest, blinded.get(key)?.manifest, seen.get(key)?.manifest);
    return manifest ? [{ ...object, manifest: manifest as Manifest }] : [];
  });
  return { ...stored, objects, secrets: blind.secrets ?? [] };
}
