import pMap from 'p-map';
import { fingerprint } from '../../base/digest.ts';
import { memoryTree } from '../../git/memory-tree.ts';
import type { Application } from '../../model/application.ts';
import type { AppliedDocuments, Shelf } from '../../model/applied.ts';
import type { Removal } from '../../model/definition.ts';
import type { Kind, Reconciled, Turn } from '../../model/kind.ts';
import type { Repository, RepositorySpec, RepositoryStatus } from '../../model/repository.ts';
import type { Target } from '../../model/target.ts';
import type { Discovery } from '../delivery/discovery.ts';
import { type SurroundingsOf, settingsOf, surrounded, type Targets } from '../delivery/granted.ts';
import { Pass } from '../delivery/pass.ts';
import { Publisher } from '../delivery/publisher.ts';
import type { RosterEntry } from '../delivery/roster.ts';
import type { PassServices } from '../registry/world.ts';
import { historyOf } from './history.ts';

/** Takes the applied documents for a commit of a repository that is granted every target. */
export class AppliedKind implements Kind<AppliedDocuments> {
  constructor(
    private readonly services: PassServices,
    /** Davit's own URL stands for the repository's: sources on loopback are allowed only if Davit is there too. */
    private readonly host: { url: string },
    private readonly surroundingsOf: SurroundingsOf,
  ) {}

  reconcile(turn: Turn<AppliedDocuments>): Promise<Reconciled<RepositoryStatus>> {
    const { services } = this;
    const { resource } = turn;
    const { shelf: ref, actor, subject } = resource.spec;
    return new Publisher(services).take(turn, async (remembered) => {
      const [[roster, dirty], shelf, targets] = await Promise.all([
        remembered,
        services.blobs.get<Shelf>(ref),
        services.store.all<Target>('Target'),
      ]);
      const files = await pMap(
        Object.entries(shelf.files),
        async ([file, text]) => [file, Buffer.from(await services.blobs.get<string>(text))] as const,
        { concurrency: 50 },
      );
      const id = ref.slice(0, 40);
      const history = historyOf(services.blobs, id, shelf);
      const head = { id, message: subject, author: actor, tree: memoryTree(files), history };

      // A target that has gone still counts while it is in use, so that its applications do not move to what is left.
      const used = roster.flatMap(({ target, gone }) => (target && !gone ? target : []));
      const names = [...new Set([...targets.map(({ id }) => id), ...used])].sort();
      const spec: RepositorySpec = {
        ...{ url: `${this.host.url}/v1/documents`, branch: 'main', resources: ['.'], admin: true },
        targets: names.map((target) => ({ target, mode: 'deploy' })),
      };
      const settings = fingerprint([names, settingsOf(targets)]);
      const { cursor } = resource.status;
      const perhaps = cursor?.commit === head.id ? [] : Object.keys(shelf.files);
      const findings = await new AppliedPass(services, { ...resource, spec }, roster, dirty, shelf).examine(
        head,
        cursor?.settings === settings ? perhaps : undefined,
        surrounded(targets, spec, this.surroundingsOf),
      );
      // Only what can be used is ever applied, and a Secret may well come before its App.
      return { findings: { ...findings, skipped: undefined }, cursor: { commit: head.id, settings } };
    });
  }
}

class AppliedPass extends Pass {
  constructor(
    services: PassServices,
    repository: Repository,
    roster: RosterEntry[],
    dirty: Set<string>,
    private readonly shelf: Shelf,
  ) {
    super(services, repository, roster, dirty);
  }

  /** Only a command removes a document. One that is missed because the table was restored is an orphan. */
  protected override removalOf(
    entry: RosterEntry,
    known: Application | undefined,
    discovery: Discovery,
    targets: Targets,
  ): Removal | undefined {
    const { file, document } = entry;
    const asked = this.shelf.removed[file];
    if (typeof asked === 'string') return asked;
    // A fleet's application may leave while its document stays.
    const meant = asked ? asked.digest === document?.digest : document?.plural && this.shelf.files[file];
    return meant ? super.removalOf(entry, known, discovery, targets) : undefined;
  }
}
