import { MINUTE, SECOND, timestamp } from '../../base/clock.ts';
import { count, some } from '../../base/collections.ts';
import { fingerprint } from '../../base/digest.ts';
import { formatDuration } from '../../base/duration.ts';
import { InvalidInput, isForeseen } from '../../base/errors.ts';
import { clip } from '../../base/text.ts';
import { newApplicationStatus } from '../../model/application.ts';
import { keyOf } from '../../model/manifest.ts';
import { grantFault } from '../../model/scope.ts';
import type { Check, Sentinel, SentinelRun, Step, TestReport } from '../../model/sentinel.ts';
import { done, failed, type Outcome, type Slice, wait } from '../../model/stage.ts';
import type { Target } from '../../model/target.ts';
import { type DeliveryServices, neighboursOf, type Setting, settingOf } from '../delivery/setting.ts';
import { Providers, withinGrant } from '../monitors/providers.ts';
import { freezeOf } from '../promotion/freeze.ts';
import { JOB_TIMEOUT, renderOf, suffixed, Trial, type TrialOrder } from '../promotion/test-job.ts';
import { type CaseState, renderOfCase, sandboxOf, tryCase } from './cases.ts';
import { MAX_LOG_BYTES, readJunit } from './junit.ts';
import { suiteOf, withSuite } from './suites.ts';

/** How long a check waits for an object that is progressing, or for something that does not answer. */
const PATIENCE = 5 * MINUTE;
const LOOK_EVERY = 10 * SECOND;
const QUERY_TIMEOUT = 30 * SECOND;

type Of<Type> = Check & { type: Type };

export function timeoutOf(check: Check): number {
  if (check.type === 'INTEGRATION_TEST' || check.type === 'TEST_CASE') return JOB_TIMEOUT;
  return PATIENCE + (check.type === 'LOG' ? check.duration : 0);
}

export function jobOwner(sentinel: string, check: string, target: string): string {
  return fingerprint([sentinel, check, target], 16);
}

/** One slice of one check on one target. It passes only on what it has seen. */
export async function runCheck(
  services: DeliveryServices,
  sentinel: Sentinel,
  run: SentinelRun,
  slice: Slice,
  step: Step,
): Promise<Outcome> {
  const check = run.checks.find(({ name }) => name === step.check) as Check;
  if (!step.target) return failed('its tags and distro select none of the clusters that are granted');
  const { spec, labels } = sentinel;
  const setting = await settingOf(services, { spec: { ...spec, target: step.target }, labels });
  if (setting.blocked) return failed(setting.blocked);
  const look = new Look(services, sentinel, run, slice, step, setting);
  switch (check.type) {
    case 'KUBERNETES':
      return look.atObject(check);
    case 'LOG':
      return look.atLogs(check);
    case 'INTEGRATION_TEST':
      return look.atTests(check);
    case 'TEST_CASE':
      return look.atCase(check);
  }
}

class Look {
  private readonly target: Target;

  constructor(
    private readonly services: DeliveryServices,
    private readonly sentinel: Sentinel,
    private readonly run: SentinelRun,
    private readonly slice: Slice<CaseState>,
    private readonly step: Step,
    private readonly setting: Setting,
  ) {
    this.target = setting.target as Target;
  }

  async atObject({ object }: Of<'KUBERNETES'>): Promise<Outcome> {
    const { services, sentinel, target } = this;
    const namespaces = this.setting.grant?.namespaces;
    const fault = grantFault(namespaces, object);
    if (fault) return failed(`${keyOf(object)} ${fault}`);
    const driver = services.driverFor({
      ...{ application: sentinel.id, name: sentinel.name, target: target.spec, namespaces },
      neighbours: neighboursOf(services, sentinel.id, target.id),
      status: newApplicationStatus(),
    });
    const { apiVersion, kind, ...metadata } = object;
    const [live] = await driver.observe(renderOf({ apiVersion, kind, metadata }, sentinel.spec.file));
    if (!live) return failed(`${keyOf(object)} does not exist`);
    const { status, reason } = live.health;
    const seen = `${keyOf(live)} is ${status}${reason ? `: ${reason}` : ''}`;
    if (status === 'PROGRESSING') return wait(this.slice.now() + LOOK_EVERY, seen);
    return status === 'HEALTHY' ? this.pass(seen) : failed(seen);
  }

  /** It reads only what is logged after the run has started, so no line of an earlier revision counts. */
  async atLogs({ search, duration }: Of<'LOG'>): Promise<Outcome> {
    const { services, setting } = this;
    const query = withinGrant(search, setting);
    const provider = await new Providers(services, this.sentinel.spec.repository, setting).choose(undefined, 'LOKI');
    const from = this.run.startedAt as number;
    const to = from + duration;
    if (this.slice.now() < to + provider.lag)
      return wait(to + provider.lag, `Watching the logs until ${timestamp(to)}`);
    const [lines] = (await provider.lines({ query, from, to, step: duration, timeout: QUERY_TIMEOUT })) ?? [];
    const span = formatDuration(duration);
    if (lines === undefined) return failed(`there is no data: nothing at all was logged there in ${span}`);
    const seen = `${count(lines, 'line')} with "${search.texts.join(' ')}" in ${span}`;
    return lines === 0 ? this.pass(seen) : failed(seen);
  }

  async atTests({ name, job: written, format, suite }: Of<'INTEGRATION_TEST'>): Promise<Outcome> {
    const { services, sentinel, slice } = this;
    const { file } = sentinel.spec;
    const order = this.orderOf(name);
    const fetched = suite && (await suiteOf(services, sentinel, this.run, suite));
    if (suite && !fetched) return wait(slice.now() + LOOK_EVERY, `Fetching its tests from ${suite.url}`);
    const named = suffixed(written, order.attempt);
    const objects = fetched ? withSuite(named, await services.blobs.get<string>(fetched.archive)) : [named];
    const job = new Trial(services, sentinel, this.setting, order, renderOf(objects, file));
    if (slice.interruption) return this.stop(job, order, slice.interruption, 'Job');
    const withheld = await this.withheld(job);
    if (withheld) return withheld;
    this.mayLeave(order);
    const outcome = await job.run(slice);
    if (outcome.result !== 'done' && outcome.result !== 'failed') return outcome;
    // The Job stays, for its log. Its files do not.
    const pruned = fetched && (await job.run(slice, { render: renderOf(objects.slice(1), file, { unawaited: true }) }));
    if (!pruned || pruned.result === 'done') this.leavesNothing(order);
    const verdict = await this.verdictOf(job, format, outcome);
    if (fetched && this.step.seen) this.step.seen += `, at the commit ${fetched.commit.slice(0, 7)}`;
    return verdict;
  }

  private async verdictOf(job: Trial, format: Of<'INTEGRATION_TEST'>['format'], outcome: Outcome): Promise<Outcome> {
    if (format === 'PLAINTEXT') return outcome.result === 'done' ? this.pass('The Job has succeeded') : outcome;

    try {
      this.step.tests = await reportOf(job);
    } catch (error) {
      // Why the Job failed says more than that it left no report.
      if (outcome.result === 'failed' && isForeseen(error)) return outcome;
      throw error;
    }
    const { passed, failed: failures, skipped } = this.step.tests;
    const names = some(
      this.step.tests.failures.map((failure) => failure.name),
      3,
    );
    if (failures > 0) return failed(`${failures} of ${count(passed + failures, 'test')} failed: ${names}`);
    if (outcome.result === 'failed') return outcome;
    if (passed === 0) return failed('its JUnit report has no test that ran');
    return this.pass(`${count(passed, 'test')} passed${skipped > 0 ? `, ${skipped} skipped` : ''}`);
  }

  /** Whatever its verdict, a case ends only once its objects have been deleted. */
  async atCase({ name, test }: Of<'TEST_CASE'>): Promise<Outcome> {
    const { sentinel, slice } = this;
    const { attempt, ...owner } = this.orderOf(name);
    const order = { ...owner, sandbox: sandboxOf(test, attempt, `Sentinel/${sentinel.name}`) };
    const renderWith = (addresses?: string[]) => renderOfCase(test, attempt, sentinel.spec.file, addresses);
    const trial = new Trial(this.services, sentinel, this.setting, order, renderWith());
    if (slice.interruption) return this.stop(trial, order, slice.interruption, 'objects');
    if (!slice.state.verdict) {
      const withheld = await this.withheld(trial);
      if (withheld) return withheld;
      this.mayLeave(order);
      const outcome = await tryCase(slice, trial, test, renderWith);
      if (outcome.result !== 'passed' && outcome.result !== 'failed') return outcome;
      slice.state.verdict = { ...outcome, reason: clip(outcome.reason) };
    }
    const removal = await trial.driver.destroy(slice, 'delete');
    if (removal.result !== 'done') return removal;
    this.leavesNothing(order);
    const { result, reason } = slice.state.verdict;
    return result === 'passed' ? this.pass(reason) : failed(reason);
  }

  private orderOf(check: string) {
    const { sentinel, target, run } = this;
    const id = jobOwner(sentinel.id, check, target.id);
    return {
      id,
      title: `the check ${check} of ${sentinel.name}`,
      target: target.id,
      attempt: fingerprint([run.id, id]),
    };
  }

  /** This is saved before its first object is written, so however the check ends, `deleteLeftovers` knows of it. */
  private mayLeave({ id, title, target, sandbox }: TrialOrder): void {
    const { status } = this.sentinel;
    status.leftovers = { ...status.leftovers, [id]: { title, target, sandbox } };
  }

  private leavesNothing({ id }: TrialOrder): void {
    delete this.sentinel.status.leftovers?.[id];
  }

  /** A freeze holds only what has not begun. */
  private async withheld(trial: Trial): Promise<Outcome | undefined> {
    const { slice, target } = this;
    const freeze = slice.state.number === undefined && freezeOf(target, slice.now());
    return freeze ? wait(Math.min(freeze.until, slice.now() + MINUTE), freeze.reason) : trial.withheld(slice);
  }

  /** It tries once, so that a cluster that does not answer holds up no other run. */
  private async stop({ driver }: Trial, order: TrialOrder, reason: string, what: 'Job' | 'objects'): Promise<Outcome> {
    try {
      const outcome = await driver.destroy(this.slice, 'delete');
      if (outcome.result === 'wait') return outcome;
      if (outcome.result === 'approval') throw new InvalidInput('that needs an approval');
    } catch (error) {
      if (!isForeseen(error)) throw error;
      const fault = `Its ${what} could not be deleted: ${error.message}`;
      if (this.run.stop) this.run.stop.reason = clip(`${reason}. ${fault}`);
      return failed(fault);
    }
    this.leavesNothing(order);
    return failed(`its ${what} ${what === 'Job' ? 'has' : 'have'} been deleted`);
  }

  private pass(seen: string): Outcome {
    this.step.seen = seen;
    return done;
  }
}

/** From the log of the pod that succeeded, or else of one that did not. */
async function reportOf({ driver, render }: Trial): Promise<TestReport> {
  const name = render.objects.at(-1)?.manifest.metadata.name;
  const live = await driver.observe(render);
  const jobs = await driver.describe(live.filter((each) => each.kind === 'Job' && each.name === name));
  const pods = jobs.flatMap(({ children = [] }) => children);
  const pod = pods.find(({ health }) => health.status === 'HEALTHY') ?? pods.at(-1);
  if (!pod) throw new InvalidInput("the Job's pod cannot be found, and so neither can its report");
  const container = pod.containers?.find((each) => each === 'default');
  return readJunit(await driver.podLog(jobs, { pod: pod.name, container, tail: MAX_LOG_BYTES }));
}
