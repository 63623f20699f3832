import { randomBytes } from 'node:crypto';
import { InvalidInput } from '../../base/errors.ts';
import { MASK } from '../../base/mask.ts';
import { APPLIED } from '../../model/applied.ts';
import type { Automation } from '../../model/automation.ts';
import type { Manifest } from '../../model/manifest.ts';
import { Name, NamespaceName } from '../../model/names.ts';
import type { Draft, Proposal } from '../../model/proposal.ts';
import { grantFault } from '../../model/scope.ts';
import type { Target } from '../../model/target.ts';
import { settingFrom, writeFault } from '../delivery/setting.ts';
import { hasRules } from '../policies/bindings.ts';
import { judgeObjects } from '../policies/oversight.ts';
import { reasonOf } from '../policies/verdict.ts';
import { freezeOf } from '../promotion/freeze.ts';
import { renderOf } from '../promotion/test-job.ts';
import type { Origin } from './origin.ts';
import type { ProposalServices } from './services.ts';

type Secret = NonNullable<Draft['secret']>;

/** Has the id of the automation that made a Secret, which alone may change it. */
const MADE_BY = 'davit.dev/automation';

/** Has the id of the proposal that wrote it last. */
const WRITTEN_BY = 'davit.dev/proposal';

const refOf = ({ namespace, name }: Secret) => ({ apiVersion: 'v1', kind: 'Secret', namespace, name });

function manifestOf({ namespace, name }: Secret, labels: Record<string, string>, data: object): Manifest {
  return { apiVersion: 'v1', kind: 'Secret', metadata: { namespace, name, labels }, data };
}

/** The Secret's target, if the automation may write there. */
export async function targetFor(
  services: ProposalServices,
  { home }: Origin,
  automation: Automation,
  secret: Secret,
  actor: string,
): Promise<Target> {
  const { store, clock } = services;
  const { spec } = automation;
  const { target: id, namespace, name } = secret;
  if (
    !Name.safeParse(id).success ||
    !NamespaceName.safeParse(namespace).success ||
    !/^[a-z\d][a-z\d.-]{0,252}$/.test(name)
  )
    throw new InvalidInput(`secrets: ${namespace}/${name} on ${id} is not a name that a Secret can have`);
  const target = await store.getLive<Target>({ kind: 'Target', id });
  const origin = { repository: home?.id ?? APPLIED, file: spec.file, access: spec.access };
  const setting = settingFrom({ spec: { ...origin, target: id }, labels: spec.labels }, home, target);
  const outside = grantFault(setting.grant?.namespaces, refOf(secret));
  const faults = [
    writeFault(setting, 'commit'),
    outside && `It ${outside}`,
    !target?.spec.kubernetes && 'That is no Kubernetes cluster',
    target?.spec.approvals?.required && 'Each change there needs an approval',
    freezeOf(target, clock.now())?.reason,
  ];
  const denial = async (): Promise<string | undefined> => {
    const keys = [...Object.keys(secret.given), ...secret.generated];
    const manifest = manifestOf(
      secret,
      { [MADE_BY]: automation.id },
      Object.fromEntries(keys.map((key) => [key, btoa(MASK)])),
    );
    const document = { ...origin, namespace: spec.namespace };
    return reasonOf(await judgeObjects(services, automation, document, setting, renderOf(manifest, spec.file), actor));
  };
  const fault = faults.find(Boolean) || (hasRules(target as Target) && (await denial()));
  if (fault) throw new InvalidInput(`the Secret ${name} may not be written to ${id}. ${fault}`);
  return target as Target;
}

/**
 * It can be repeated, and keeps what was generated once. Before the merge it only creates: it returns false for a Secret
 * that exists, whatever that holds, so that nobody can test a guess.
 */
export async function writeSecret(
  { clusters }: ProposalServices,
  target: Target,
  { id, status }: Proposal,
  secret: Secret,
): Promise<boolean> {
  const automation = status.automation as string;
  const { namespace, name, given, generated } = secret;
  const cluster = await clusters.to(target.spec);
  const address = (await cluster.locate([refOf(secret)], 'exact'))[0]?.[1];
  if (!address) throw new InvalidInput(`${target.name} serves no Secrets`);
  const live = await cluster.get(address);
  if (live && live.metadata.labels?.[MADE_BY] !== automation)
    throw new InvalidInput(
      `the Secret ${namespace}/${name} exists on ${target.name}, and this automation did not make it`,
    );
  if (live && status.pull?.state !== 'merged') return live.metadata.labels?.[WRITTEN_BY] === id;
  const encoded = (values: [string, string][]) =>
    Object.fromEntries(values.map(([key, value]) => [key, Buffer.from(value).toString('base64')]));
  const made = encoded(generated.map((key) => [key, randomBytes(24).toString('hex')]));
  const data = { ...made, ...(live?.data as object | undefined), ...encoded(Object.entries(given)) };
  await cluster.apply(address, manifestOf(secret, { [MADE_BY]: automation, [WRITTEN_BY]: id }, data), live?.metadata);
  return true;
}

export function titleOf({ namespace, name, target }: Secret): string {
  return `the Secret ${namespace}/${name} on ${target}`;
}
