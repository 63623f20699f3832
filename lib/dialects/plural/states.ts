export const PLURAL_GROUP = 'deployments.plural.sh';

/** A document of one of these kinds is Plural's whatever its apiVersion, so that a slip there removes nothing. */
export const DEPLOYED_KINDS = [
  'ServiceDeployment',
  'GlobalService',
  'ManagedNamespace',
  'InfrastructureStack',
  'GeneratedSecret',
];

/** The operator's documents of these kinds serve every repository. */
export const SHARED_KINDS = [
  'Cluster',
  'CustomStackRun',
  'DeploymentSettings',
  'GitRepository',
  'HelmRepository',
  'ObservabilityProvider',
  'ServiceContext',
  'StackDefinition',
];

/** Those that the operator's file may hold. A stack looks for custom runs only in its own source. */
export const FILE_KINDS = SHARED_KINDS.filter((kind) => kind !== 'CustomStackRun');

const REASONS: [why: string, kinds: string][] = [
  [
    'Davit has no AI agents',
    'AgentRuntimePolicy MCPServer Workbench WorkbenchCron WorkbenchPrompt WorkbenchTool WorkbenchWebhook',
  ],
  ['access is by sign-in, tokens and bindings', 'BootstrapToken OIDCProvider Persona'],
  [
    'Davit deploys to clusters, and does not manage them',
    'CloudConnection ClusterRestore ClusterRestoreTrigger ClusterSync CustomCompatibilityMatrix UpgradePlanCallout',
  ],
  ['it belongs to a Workbench, and Davit has no AI agents', 'Dashboard'],
];

/** Plural's kinds that Davit does not run, each with the reason. */
export const REFUSED_KINDS = new Map(REASONS.flatMap(([why, kinds]) => kinds.split(' ').map((kind) => [kind, why])));
