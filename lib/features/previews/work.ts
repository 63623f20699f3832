import { MINUTE } from '../../base/clock.ts';
import { fingerprint } from '../../base/digest.ts';
import { InvalidInput, Unavailable } from '../../base/errors.ts';
import { clip } from '../../base/text.ts';
import type { Application } from '../../model/application.ts';
import type { Turn } from '../../model/kind.ts';
import {
  basisOf,
  newPreviewStatus,
  type Preview,
  type PreviewPhase,
  type PreviewResult,
  type PreviewStatus,
} from '../../model/preview.ts';
import type { Repository } from '../../model/repository.ts';
import { SYSTEM } from '../../model/resource.ts';
import { type Findings, noFindings } from './findings.ts';
import { Plans } from './plans.ts';
import { countsOf, verdictOn } from './report.ts';
import type { PreviewServices } from './services.ts';
import { findingsOf } from './survey.ts';
import { backOff } from './trouble.ts';

const RETRY_FOR = 10 * MINUTE;

/** Makes a preview's result, and keeps it for as long as its base and head stay as they are. */
export class Work {
  private readonly status: PreviewStatus;
  private readonly plans: Plans;

  constructor(
    private readonly services: PreviewServices,
    private readonly turn: Turn<Preview>,
  ) {
    this.status = turn.resource.status;
    this.plans = new Plans(services, turn);
  }

  enter(phase: PreviewPhase, why: string): void {
    const { status } = this;
    const reason = clip(why, 500);
    if (phase !== status.phase && phase !== 'PENDING')
      this.turn.record({
        type: `PREVIEW_${phase}`,
        actor: SYSTEM,
        message: `${status.head?.slice(0, 7) ?? 'No commit'}: ${reason}`,
      });
    Object.assign(status, { phase, reason });
  }

  async findings(): Promise<Findings | undefined> {
    const { result } = this.status;
    return result && this.services.blobs.get<Findings>(result.findings);
  }

  /** Notes what is to be previewed, and drops a result for anything else. */
  async see(head: string, foreign: boolean, repository: Repository): Promise<void> {
    const { status } = this;
    const basis = basisOf(repository);
    if (status.result ? status.result.key !== fingerprint([head, basis]) : head !== status.head) await this.drop();
    if (head !== status.head) status.seenAt = this.services.clock.now();
    Object.assign(status, { head, foreign, basis });
  }

  async drop(): Promise<void> {
    await this.stopPlans('The preview is made again');
    Object.assign(this.status, { ...newPreviewStatus(), result: undefined });
  }

  async stopPlans(reason: string): Promise<void> {
    const findings = this.status.plans && (await this.findings());
    if (findings) await this.plans.abandon(findings, reason);
    this.status.plans = undefined;
  }

  /** Returns when to come back. `headUrl` is where a fork's commit is, if the repository lacks it. */
  async advance(repository: Repository, headUrl: string | undefined): Promise<number | undefined> {
    const { status, services } = this;
    let findings = await this.findings();
    if (!findings || (findings.plans.length === 0 && (await this.isStale(findings))))
      findings = await this.examine(repository, headUrl);

    const result = status.result as PreviewResult;
    let wakeAt: number | undefined;
    if (findings.plans.length > 0) {
      this.conclude(findings);
      ({ findings, wakeAt } = await this.plans.advance(findings));
      result.findings = await services.blobs.put(findings);
      result.counts = countsOf(findings);
      const waiting = new Set(findings.plans.map(({ application }) => application));
      status.plans = Object.fromEntries(Object.entries(status.plans ?? {}).filter(([id]) => waiting.has(id)));
    }
    this.conclude(findings);
    const recheck = findings.behind.length > 0 ? backOff(result.since, services.clock.now()) : undefined;
    return wakeAt ?? result.retryAt ?? recheck;
  }

  private conclude(findings: Findings): void {
    const { phase, reason } = verdictOn(findings);
    this.enter(phase, reason);
  }

  /** What it was compared with has been replaced by a deployment, or what went wrong may have passed. */
  private async isStale({ behind }: Findings): Promise<boolean> {
    const { store, clock } = this.services;
    if (clock.now() >= (this.status.result?.retryAt ?? Number.POSITIVE_INFINITY)) return true;
    const hasDeployed = async ([id, render]: Findings['behind'][number]): Promise<boolean> =>
      ((await store.get<Application>({ kind: 'Application', id }))?.status.holdings.releases[0]?.render ?? null) !==
      render;
    return (await Promise.all(behind.map(hasDeployed))).includes(true);
  }

  /** The base is the last commit that a push's pass went through, so that the stored renders are that commit's. */
  private async examine(repository: Repository, headUrl: string | undefined): Promise<Findings> {
    const { status, services } = this;
    const { cursor, problem } = repository.status;
    if (!cursor) throw new Unavailable(problem ?? `the repository ${repository.name} has not been read yet`);
    const findings = await services.git
      .merge(repository.spec, cursor.commit, status.head as string, headUrl)
      .then((merge) => findingsOf(services, repository, merge))
      .catch((error): Findings => {
        if (!(error instanceof InvalidInput)) throw error;
        return { ...noFindings(), fault: error.message, transient: true };
      });
    const stored = await services.blobs.put(findings);
    const now = services.clock.now();
    const since = status.result?.since ?? now;
    status.basis = basisOf(repository);
    status.result = {
      ...{ key: fingerprint([status.head, status.basis]), base: cursor.commit, since },
      ...{ findings: stored, counts: countsOf(findings) },
      retryAt: findings.transient && now - since < RETRY_FOR ? backOff(since, now, MINUTE) : undefined,
    };
    return findings;
  }
}
