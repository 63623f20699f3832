import { InvalidInput, isForeseen } from '../../base/errors.ts';
import type { Filed } from '../../dialects/filed.ts';
import { keyOf } from '../../dialects/plural/documents.ts';
import type { Commit } from '../../git/index.ts';
import type { Application, Desired } from '../../model/application.ts';
import {
  type Authors,
  type Credits,
  credited,
  NO_AUTHORS,
  together,
  undoneTo,
  unknownAuthors,
} from '../../model/authors.ts';
import type { History } from '../../model/history.ts';
import { shownPins } from '../../model/pins.ts';
import { PIN_PREFIX, type Pipeline, type ServicePin } from '../../model/pipeline.ts';
import type { DocumentRecord } from '../../model/registry.ts';
import type { Render } from '../../model/render.ts';
import { type Repository, resourceFoldersOf } from '../../model/repository.ts';
import type { Discovery } from '../delivery/discovery.ts';
import type { Candidate } from '../delivery/examine.ts';
import type { Targets } from '../delivery/granted.ts';
import type { RosterEntry } from '../delivery/roster.ts';
import type { Update } from '../delivery/updates.ts';
import type { Services } from '../services.ts';
import { contributorsTo, type Reach } from './contributors.ts';
import { RelatedDocuments } from './related-documents.ts';

/** The documents that put Jobs on a target with no deployment. */
const WITH_JOBS = ['Pipeline', 'Sentinel'];

const FORCE_PUSHED = 'a branch that it reads was force-pushed';

/** Works out, in one pass, who made each change that may come to a target with `forbidSelf`. */
export class Attribution {
  /** Undefined if none of the source's targets has that, or the head is only being previewed. */
  static of(services: Services, source: Repository, head: Commit, targets: Targets, discovery: Discovery) {
    const { history } = head;
    const needed = history && [...targets.values()].some(({ forbidSelf }) => forbidSelf);
    if (!needed) return undefined;
    return new Attribution(services, source, { ...head, history }, targets, new RelatedDocuments(discovery.catalogue));
  }

  private readonly now: number;

  private constructor(
    private readonly services: Services,
    private readonly source: Repository,
    private readonly head: Commit & { history: History },
    private readonly targets: Targets,
    private readonly related: RelatedDocuments,
  ) {
    this.now = services.clock.now();
  }

  /** Whether an application has to be rendered anew, because only that shows what it reads. */
  lacks(candidate: Candidate, known: Application | undefined): boolean {
    return this.follows(candidate) && !known?.spec.desired?.credits;
  }

  /** Gives a new render its credits. If the history cannot be fetched now, the last render stands until it can. */
  async credit(id: string, candidate: Candidate, known: Application | undefined, dirty: boolean): Promise<void> {
    const { desired, fresh } = candidate;
    if (!desired || !fresh || !this.follows(candidate)) return;
    try {
      const authors = await knownOrNot(this.authorsOf(id, candidate, desired, known, dirty));
      candidate.desired = this.withRound(desired, known, authors);
    } catch (error) {
      if (!isForeseen(error)) throw error;
      const problem = `its authors cannot be found out: ${error.message}`;
      Object.assign(candidate, { desired: known?.spec.desired, fresh: undefined, problem, transient: true });
    }
  }

  /** Whoever removes a document is the author of the deletion that follows. */
  async creditRemoval({ child }: Update, { file, document }: RosterEntry): Promise<void> {
    const { desired, removed } = child.spec;
    if (removed !== 'delete' || !desired?.credits || !document) return;
    const reach = await this.reachOfDocument(
      file,
      (each) => keyOf(each) === (document.plural?.document ?? document.key),
    );
    const from = this.unchangedAt(child.known as Application) ?? desired.revision.commit.id;
    const authors = await knownOrNot(this.inOwnSource(reach, from), isForeseen);
    child.spec.desired = { ...desired, credits: credited(desired.credits, authors, this.now) };
  }

  /** `last` is as the pass before left it. */
  async creditsOf(document: Filed, last: DocumentRecord | undefined): Promise<Credits | undefined> {
    if (!WITH_JOBS.includes(document.kind ?? '')) return undefined;
    if (last?.credits && last.digest === document.digest) return last.credits;
    const reach = await this.reachOfDocument(document.file, (each) => keyOf(each) === keyOf(document));
    const from = last?.credits && !last.obscured ? this.source.status.cursor?.commit : undefined;
    return credited(last?.credits, await knownOrNot(this.inOwnSource(reach, from), isForeseen), this.now);
  }

  /** A gate needs the authors of the stage before it, wherever that is. */
  private follows({ grant, document }: Candidate): boolean {
    const { plural, name = '' } = document?.listed ?? {};
    return !!this.targets.get(grant?.target ?? '')?.forbidSelf || (!!plural && this.related.isInPipeline(name));
  }

  private withRound(desired: Desired, known: Application | undefined, authors: Authors): Desired {
    const { credits: last, render } = known?.spec.desired ?? {};
    const { releases = [], unsettled } = known?.status.holdings ?? {};
    const released = releases[0]?.commit.round ?? 0;
    const before = last && render === releases[0]?.render && !unsettled ? undoneTo(last, released) : last;
    const credits = credited(before, authors, Math.max(this.now, released + 1));
    const commit = { ...desired.revision.commit, round: credits.round };
    return { ...desired, credits, revision: { ...desired.revision, commit } };
  }

  /** Those since the last render that has credits, or else since the last success, or else of all time. */
  private async authorsOf(
    id: string,
    candidate: Candidate,
    { revision }: Desired,
    known: Application | undefined,
    dirty: boolean,
  ): Promise<Authors> {
    const previous = known?.spec.desired?.credits && known.spec.desired;
    const base = previous ? previous.revision.commit : known?.status.holdings.releases[0]?.commit;
    const from = (previous && !dirty && this.unchangedAt(known)) || base?.id;

    const listed = candidate.document?.listed;
    const paths = [...revision.paths, ...(previous?.revision.paths ?? [])];
    const counts = listed && this.related.behind(listed.plural?.document ?? listed.key);
    const reach = { ...(counts && (await this.reachOfDocument(candidate.file, counts))), paths };
    const own = await this.inOwnSource(reach, from);
    // A merge that takes one side whole changes files, and yet differs from that side in none.
    const unexplained = own.authors.length === 0 && previous && previous.revision.content !== revision.content;
    const merges = unexplained ? (await this.head.history(from)).contributions.filter(({ merge }) => merge) : [];
    const others = await inOtherRepositories(candidate, base?.sources);
    return together([own, ...merges, others, await this.promotedTo(id, candidate, previous)]);
  }

  /** The commit of the last pass, if that found the application's render to be current. No earlier one need be read. */
  private unchangedAt({ spec: { problem, awaiting, orphaned } }: Application): string | undefined {
    const { deferred, cursor } = this.source.status;
    return problem || awaiting || orphaned || deferred ? undefined : cursor?.commit;
  }

  private inOwnSource(reach: Reach, from: string | undefined): Promise<Authors> {
    return inHistory(reach, this.head.history, from, true);
  }

  private async reachOfDocument(file: string, counts: (document: Filed) => boolean): Promise<Reach> {
    const { path: linked } = await this.head.tree.resolve(file);
    return { paths: [], documents: { paths: [...resourceFoldersOf(this.source.spec), linked], counts } };
  }

  /** A pin also carries a chart's version and values, whose authors only its pipeline knows. */
  private async promotedTo(id: string, candidate: Candidate, previous: Desired | undefined): Promise<Authors> {
    const { store, blobs } = this.services;
    const rendered = candidate.definition?.offer?.pin;
    if (!rendered || (previous && (await blobs.get<Render>(previous.render)).offer?.pin === rendered))
      return NO_AUTHORS;
    const pin = this.source.posts?.[PIN_PREFIX + candidate.document?.listed.plural?.document] as ServicePin | undefined;
    const pipeline = pin && (await store.get<Pipeline>({ kind: 'Pipeline', id: pin.by }));
    const stage = pipeline?.spec.stages.find(({ services }) => services.some((each) => each.applications.includes(id)));
    const carried = stage && pipeline?.status.stages[stage.name]?.carried;
    return carried ?? unknownAuthors('its pipeline does not say whose changes it has promoted');
  }
}

async function inOtherRepositories(
  { workspace }: Candidate,
  before: Desired['revision']['commit']['sources'] = [],
): Promise<Authors> {
  const found: Authors[] = [];
  for (const pin of workspace.outside()) {
    const [{ history, view, floats }, [shown]] = [pin, shownPins([pin])];
    if (!history || !view) continue;
    const same = before.filter(({ type, url }) => type === 'git' && url === shown?.url);
    const onSameRef = same.find(({ version }) => version === shown?.version);
    found.push(await inHistory({ paths: view.inputs() }, history, (onSameRef ?? same[0])?.id, floats && !!onSameRef));
  }
  return together(found);
}

/** On one branch, only a force push leads from a commit to one that does not come from it. Git does not say whose it was. */
async function inHistory(reach: Reach, history: History, from: string | undefined, oneBranch: boolean) {
  const span = await history(from);
  const authors = await contributorsTo(reach, span);
  return oneBranch && span.diverged ? { ...authors, unknownAuthors: FORCE_PUSHED } : authors;
}

/** A fault for which the authors are not tried again makes them unknown. */
function knownOrNot(
  finding: Promise<Authors>,
  isFinal = (error: unknown): boolean => error instanceof InvalidInput,
): Promise<Authors> {
  return finding.catch((error) => {
    if (!isFinal(error)) throw error;
    return unknownAuthors(error.message.slice(0, 300));
  });
}
