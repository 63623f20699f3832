import { InvalidInput, Unavailable } from '../../base/errors.ts';
import type { Automation, Governance } from '../../model/automation.ts';
import { automationRef, type DocumentName } from '../../model/proposal.ts';
import { ownerOf, refOfOwner } from '../../model/registry.ts';
import { mayUse, type Repository, type RepositorySpec } from '../../model/repository.ts';
import type { Ref } from '../../model/resource.ts';
import { recordsOf } from '../delivery/roster.ts';
import type { Services } from '../services.ts';

/** The source of a document, with what the operator grants it now. */
export class Origin {
  static async of(services: Services, ref: Ref): Promise<Origin> {
    const source = await services.store.getLive<Repository>(ref);
    if (!source) throw new InvalidInput(`${ref.kind} ${ref.id} has been removed`);
    return new Origin(services, source);
  }

  /** Undefined for the operator's file and for what was applied. */
  readonly home: Repository | undefined;

  private constructor(
    private readonly services: Services,
    private readonly source: Repository,
  ) {
    this.home = source.kind === 'Repository' ? source : undefined;
  }

  /** Undefined if it may do anything. */
  get limits(): RepositorySpec | undefined {
    return this.home?.spec.admin ? undefined : this.home?.spec;
  }

  checkConnection(name: string): void {
    const { limits, source } = this;
    if (limits && !mayUse(limits, 'ScmConnection', name))
      throw new InvalidInput(
        `the Repository ${source.name} may not use that connection: list ScmConnection/${name} in its uses`,
      );
  }

  async writable(): Promise<Repository[]> {
    const { store } = this.services;
    if (!this.limits) return store.all<Repository>('Repository');
    const named = (this.limits.writes ?? []).map((id) => store.getLive<Repository>({ kind: 'Repository', id }));
    return (await Promise.all(named)).flatMap((each) => each ?? []);
  }

  mayNotWrite(what: string): InvalidInput {
    return new InvalidInput(
      this.limits
        ? `the Repository ${this.source.name} may not change ${what}: list that Repository in its writes`
        : `there is no Repository ${what}`,
    );
  }

  /** Its own or, if it is the operator's, anyone's. Each comes with the origin whose grants it runs under. */
  async automation(wanted: DocumentName): Promise<{ automation: Automation; origin: Origin }> {
    const { services, source } = this;
    const { name, namespace = 'default' } = wanted;
    await this.checkSettled('PrAutomation', name);
    const own = await services.store.getLive<Automation>(automationRef(source, wanted));
    if (own) return { automation: own, origin: this };

    const named = await services.store.all<Automation>('PrAutomation', { name });
    const reachable = named.filter(({ owner }) => !this.limits || owner === ownerOf(source));
    const exact = reachable.filter(({ spec }) => spec.namespace === namespace);
    const [automation, other] = exact.length > 0 ? exact : reachable;
    if (!automation || other)
      throw new InvalidInput(`there is ${other ? 'more than one' : 'no'} PrAutomation ${namespace}/${name}`);
    return { automation, origin: await Origin.of(services, refOfOwner(automation.owner)) };
  }

  async governance(name: string): Promise<Governance> {
    await this.checkSettled('PrGovernance');
    const [found, other] = (await this.services.store.all<Governance>('PrGovernance')).filter(
      ({ spec }) => spec.alias === name,
    );
    if (!found || other) throw new InvalidInput(`there is ${other ? 'more than one' : 'no'} PrGovernance ${name}`);
    this.checkConnection(found.spec.connection);
    return found;
  }

  /** Whoever asks may have been written before a document of the same commit. */
  private async checkSettled(kind: string, name?: string): Promise<void> {
    const records = await recordsOf(this.services.blobs, this.source);
    const named = records.filter((record) => record.kind === kind && (name === undefined || record.name === name));
    const faulty = name === undefined ? undefined : named.find(({ problem }) => problem);
    if (faulty) throw new InvalidInput(`the ${kind} ${name} has a fault: ${faulty.problem}`);
    if (named.some(({ resource, problem }) => resource && !resource.written && !problem))
      throw new Unavailable(`the documents of ${this.source.name} are being read`);
  }
}
