import { checkAlertProvider } from '../../lib/dialects/plural/alert-providers.ts';
import { plural } from '../plural/documents.ts';

const having = (name) => ({ terraform: true, about: { providers: [{ name, type: 'PROMETHEUS' }] } });
const offered = (alias) => ({
  ...{ kind: 'ObservabilityProvider', alias },
  value: { providers: [{ name: alias, type: 'DATADOG' }] },
});
const SERVER = {
  targets: new Map(Object.entries({ infra: having('own'), edge: having('edges'), ungranted: having('hidden') })),
  grantsFor: () => [{ target: 'infra' }, { target: 'edge' }],
  shared: [offered('lent'), offered('withheld')],
  mayUse: (_, alias) => alias === 'lent',
};
const OFFLINE = { admin: true, grantsFor: () => [], shared: [] };
const BESIDE = [
  plural('ObservabilityProvider', 'beside', { name: 'Also', type: 'NEWRELIC' }),
  plural('DeploymentSettings', 'global', { lokiConnection: { host: 'https://loki.example.com' } }),
].map((value) => ({ value }));

const check = (world, name, target) => () => checkAlertProvider(world, BESIDE, 'stack.yaml', name, target);

test.each([
  ['own', 'infra', SERVER],
  ['edges', undefined, SERVER],
  ['lent', 'infra', SERVER],
  ['beside', 'infra', { ...SERVER, admin: true }],
  ['Also', 'infra', { ...SERVER, admin: true }],
  ['unknown', 'infra', OFFLINE],
])('a stack may observe the provider %s on the target %s', (name, target, world) => {
  expect(check(world, name, target)).not.toThrow();
});

test.each([
  ['edges', SERVER, `no analysis provider "edges"; its analysisProviders are: own; the operator's are: lent`],
  ['hidden', SERVER, 'no analysis provider "hidden"'],
  ['beside', SERVER, 'no analysis provider "beside"'],
  ['withheld', SERVER, "list ObservabilityProvider/withheld in the Repository's uses"],
  ['loki', OFFLINE, 'reads no alerts from loki'],
])('a stack may not observe the provider %s', (name, world, problem) => {
  expect(check(world, name, 'infra')).toThrow(problem);
});
