import pMap from 'p-map';
import { count, some } from '../../base/collections.ts';
import { fingerprint } from '../../base/digest.ts';
import { Conflict, isForeseen } from '../../base/errors.ts';
import { clip } from '../../base/text.ts';
import type { Application, Command } from '../../model/application.ts';
import { type Change, withoutValues } from '../../model/change.ts';
import type { Inspection, Observation } from '../../model/drift.ts';
import type { Health } from '../../model/health.ts';
import { driftGoalOf } from '../delivery/live.ts';
import { basisOf, findingsOf, isCheckable } from '../delivery/observation.ts';
import { type DeliveryServices, driverOf, type Setting, settingFrom } from '../delivery/setting.ts';
import type { Inspections } from './memories.ts';
import { tell } from './tell.ts';

export interface Subject {
  application: Application;
  setting: Setting;
}

/** It has something to be compared with, and is not being deployed. */
export function isSubject({ application, setting }: Subject): boolean {
  return !setting.blocked && isCheckable(application, setting.grant?.mode === 'observe');
}

/** `recall` takes an earlier inspection or gives up. `shared` inspects by the sweep's lists, and `alone` by new ones. */
type Way = 'recall' | 'shared' | 'alone';

type Finding = Extract<Command, { type: 'observed' }>;

type Verdict = Pick<Observation, 'status' | 'reason' | 'healable'> & { health?: Health | undefined };

const CONCURRENCY = 100;
const HEALABLE: Change['action'][] = ['create', 'update', 'adopt', 'replace'];

/** One check of a Kubernetes target's applications. They share its lists, and only news is written to them. */
export class Sweep {
  readonly inspections: Inspections = {};

  constructor(
    private readonly services: DeliveryServices,
    private readonly earlier: Inspections,
    /** A digest of what all the target's applications claim. */
    private readonly claims: string,
    /** The applications that come from an earlier check. Such a copy can show that there is no news, and no more. */
    private readonly copied: Set<string>,
  ) {}

  /** False if the time ran out first. */
  async over(subjects: Subject[], inTime: () => boolean): Promise<boolean> {
    const at = this.services.clock.now();
    let whole = true;
    const visit = async (subject: Subject): Promise<void> => {
      whole &&= inTime();
      if (!whole) return;
      await (this.copied.has(subject.application.id) ? this.checkCopy(subject, at) : this.check(subject, 'shared', at));
    };
    await pMap(subjects, visit, { concurrency: CONCURRENCY, stopOnError: false });
    if (!whole) Object.assign(this.inspections, { ...this.earlier, ...this.inspections });
    return whole;
  }

  learned(): boolean {
    const keys = Object.keys(this.inspections);
    return (
      keys.length !== Object.keys(this.earlier).length ||
      keys.some((key) => this.inspections[key] !== this.earlier[key])
    );
  }

  private async checkCopy(copy: Subject, at: number): Promise<void> {
    const verdict = await this.judge(copy, 'recall');
    if (verdict && !newsIn(verdict, copy, at)) return;
    const application = await this.services.store.getLive<Application>(copy.application);
    if (!application) return;
    const subject = { application, setting: settingFrom(application, copy.setting.repository, copy.setting.target) };
    // The lists may be older than a deployment that has ended since.
    const way = basisOf(application) === basisOf(copy.application) ? 'shared' : 'alone';
    if (isSubject(subject)) await this.check(subject, way, at);
  }

  private async check(subject: Subject, way: Way, at: number): Promise<void> {
    const verdict = await this.judge(subject, way);
    const news = verdict && newsIn(verdict, subject, at);
    if (news) await tell(this.services, subject.application, news, news.observed.reason);
  }

  private async judge(subject: Subject, way: Way): Promise<Verdict | undefined> {
    const { spec, status } = subject.application;
    const observing = subject.setting.grant?.mode === 'observe';
    const desired = spec.desired?.render as string;
    const deployed = !observing && spec.desired?.drift?.heal && status.holdings.releases[0]?.render;
    try {
      const head = await this.inspect(subject, way, 'desired', desired);
      const departure = !deployed
        ? undefined
        : deployed === desired
          ? head
          : await this.inspect(subject, way, 'deployed', deployed);
      if (!head || (deployed && !departure)) return undefined;
      const differing = head.changes.filter(isDrift);
      const reason =
        differing.length > 0
          ? `Git differs in ${count(differing.length, 'object')}: ${some(differing.map(wordsFor), 5, '; ')}`
          : 'The target matches git';
      return {
        status: differing.length > 0 ? 'OUT_OF_SYNC' : 'SYNCED',
        reason: observing ? `Only observing. ${reason}` : reason,
        // A person who has brought the target to the head by hand is not overruled.
        healable:
          (differing.length > 0 &&
            departure?.changes.some((each) => isDrift(each) && HEALABLE.includes(each.action))) ||
          undefined,
        health: head.health,
      };
    } catch (error) {
      if (error instanceof Conflict) return { status: 'UNKNOWN', reason: error.message };
      // Whatever is wrong with one application, the others are still checked.
      if (!isForeseen(error))
        this.services.log('error', 'a check failed', {
          application: subject.application.id,
          error: (error as Error).stack,
        });
      const reason = isForeseen(error)
        ? error.message
        : "It could not be compared. The cause is in the drift function's log";
      return { status: 'UNKNOWN', reason, health: { status: 'UNKNOWN' } };
    }
  }

  private async inspect(
    { application, setting }: Subject,
    way: Way,
    role: string,
    render: string,
  ): Promise<Inspection | undefined> {
    const { services } = this;
    const key = `${application.id} ${role}`;
    const known = this.earlier[key];
    if (known) this.inspections[key] = known;
    const { grant, target } = setting;
    const own = [render, application.status.holdings.inventory, grant?.namespaces, target?.spec];
    const inputsOf = ({ contested }: Inspection): string => fingerprint(contested ? [...own, this.claims] : own, 16);
    const driver = driverOf(services, application, setting, way === 'alone' ? undefined : this);
    if (known && known.inputs === inputsOf(known.inspection) && (await driver.stands(known.inspection)))
      return known.inspection;
    if (way === 'recall') return undefined;
    const goal = await driftGoalOf(services, application, render);
    const inspection = await driver.plan(goal, known?.inspection).catch((error) => {
      if (!(error instanceof Conflict)) throw error;
      // The target has changed since the shared lists were made.
      return driverOf(services, application, setting).plan(goal, known?.inspection);
    });
    this.inspections[key] = {
      inputs: inputsOf(inspection),
      inspection: { ...inspection, changes: inspection.changes.map(withoutValues) },
    };
    return inspection;
  }
}

/** What the application does not know yet. */
function newsIn(verdict: Verdict, { application, setting }: Subject, at: number): Finding | undefined {
  const { health, status, healable } = verdict;
  const reason = clip(verdict.reason);
  const writable = setting.grant?.mode !== 'observe' || undefined;
  const known = findingsOf(application);
  const { releases, unsettled } = application.status.holdings;
  // With nothing observed, the application itself knows that it has deployed the head.
  const plainly =
    writable && status === 'SYNCED' && !unsettled && releases[0]?.render === application.spec.desired?.render;
  const same = known.observed
    ? known.observed.reason === reason && known.observed.healable === healable && known.observed.writable === writable
    : plainly;
  const newHealth = health && isNews(health, known.health) ? health : undefined;
  if (same && !newHealth) return undefined;
  const observed = { status, reason, healable, writable, at, basis: basisOf(application) };
  return { type: 'observed', observed, health: newHealth };
}

function isDrift({ action, fields }: Change): boolean {
  return action !== 'adopt' || fields.length > 0;
}

function wordsFor({ object, action, note, fields }: Change): string {
  if (action === 'create') return `${object} is missing`;
  if (action === 'delete' || action === 'extra') return `${object} is not in git`;
  const paths = fields.map(({ path, manager }) => (manager ? `${path} by ${manager}` : path));
  // A refusal names the object again, and may go on to print it.
  return `${object} (${paths.length > 0 ? some(paths, 3) : note?.replace(`${object}: `, '').split('\n', 1)[0]})`;
}

/** What has been found unhealthy stays so until it is well, however its pods come and go. */
function isNews(now: Health, before: Health): boolean {
  if (now.status === 'PROGRESSING' && before.status === 'UNHEALTHY') return false;
  const subjectOf = ({ reason }: Health): string | undefined => reason?.split(': ', 1)[0];
  return now.status !== before.status || subjectOf(now) !== subjectOf(before);
}
