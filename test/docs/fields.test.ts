import { readFileSync } from 'node:fs';
import { jsonSchemaOf, SCHEMA_NAMES } from '../../lib/dialects/json-schema.ts';

const PIPECD =
  'configuration pipecd rendering pipelines analysis terraform deployments health drift secrets notifications dependencies observers';

/** The pages that describe each kind's fields. Plural's kinds share those on its own page. */
const PAGES = {
  'Application KubernetesApp TerraformApp AnalysisTemplate': PIPECD,
  App: 'carvel sources templates kapp',
  Target: 'configuration rendering aws-targets terraform analysis drift promotion policies access observers',
  Repository: 'configuration git git-hosts previews access pull-requests observers secrets',
  'Project Group': 'access',
  'SignIn ServiceAccount FederatedCredential': 'sign-in access',
  ScmConnection: 'git-hosts git',
  'NotificationSink NotificationRouter': 'notifications',
  'Policy BindingPolicy NamespaceCredentials': 'policies access',
  'Cluster DeploymentSettings GitRepository HelmRepository ServiceContext GeneratedSecret': 'access analysis',
  'ServiceDeployment GlobalService ManagedNamespace': 'services fleets access dependencies',
  'InfrastructureStack StackDefinition CustomStackRun': 'stacks access monitors dependencies',
  'Pipeline PipelineContext': 'promotion access sentinels',
  'Sentinel SentinelTrigger': 'sentinels promotion',
  'Monitor ObservabilityProvider': 'monitors',
  Observer: 'observers',
  'PrAutomation PrAutomationTrigger PrGovernance Catalog': 'pull-requests access',
  'Flow PreviewEnvironmentTemplate': 'environments services access',
  ComplianceReportGenerator: 'compliance access',
};

/** The words that a page sets as code. */
function namedIn(page) {
  const code = readFileSync(`docs/${page}.md`, 'utf8').match(/```.*?```|`[^`\n]+`/gs) ?? [];
  return code.join(' ').match(/[\w-]+/g) ?? [];
}

const isRefused = (field) => (field.anyOf?.[0] ?? field).not !== undefined;

/** The names of all the fields that a schema accepts, at any depth. */
function fieldsOf(root, definitions) {
  const [parts, fields] = [new Set([root]), new Set()];
  for (const { $ref, properties = {}, anyOf, allOf, oneOf, items, additionalProperties, then } of parts) {
    const accepted = Object.entries(properties).filter(([, field]) => !isRefused(field));
    for (const [name] of accepted) fields.add(name);
    const inner = [anyOf, allOf, oneOf, items, additionalProperties, then, definitions?.[$ref?.split('/').at(-1)]];
    for (const part of [...inner.flat(), ...accepted.map(([, field]) => field)]) if (part) parts.add(part);
  }
  return [...fields];
}

const DOCUMENTS = SCHEMA_NAMES.flatMap((name) => {
  const { allOf, definitions } = JSON.parse(jsonSchemaOf(name));
  return allOf.flatMap(({ if: { properties }, then }) =>
    properties.kind ? [[name, properties.kind.const, fieldsOf(then, definitions)]] : [],
  );
});

test.each(DOCUMENTS)('each field that the %s schema accepts in a %s is in the manual', (_, kind, fields) => {
  const [, pages] = Object.entries(PAGES).find(([kinds]) => kinds.split(' ').includes(kind));
  const named = new Set([...pages.split(' '), 'plural'].flatMap(namedIn));
  expect(fields).toContain('spec');
  expect(fields.filter((field) => !named.has(field)).join(' ')).toBe('');
});
