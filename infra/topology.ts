import { QUEUES, type Queue } from '../lib/model/hint.ts';

export { TABLE_KEYS } from '../lib/store/keys.ts';

/** What a secret is for. A function may read only the secrets of the purposes that it is granted. */
export type SecretPurpose =
  | 'admin'
  | 'signin'
  | 'webhooks'
  | 'git'
  | 'charts'
  | 'decryption'
  | 'targets'
  | 'analysis'
  | 'terraform'
  | 'modules'
  | 'notifications';

/** The calls of `Table`. A query of an index is granted apart from one of the table. */
export type TableUse = 'get' | 'put' | 'putIf' | 'query' | 'query:due' | 'query:list' | 'scan';

export interface FunctionSpec {
  /** An image has git, ssh, the renderers and opa; a zip has Node alone. */
  package: 'zip' | 'image';
  memoryMb: number;
  timeoutSeconds: number;
  /** It calls the operator's own servers, and so joins the operator's VPC if there is one. */
  reachesOut?: true;
  /** On AWS each route has a throttle of its own. */
  source:
    | { routes: string[] }
    /** `concurrency` is the default for the most invocations at once, on AWS. */
    | { queue: Queue; batchSize: number; concurrency: number }
    | { everySeconds: number }
    /** Invoked with the operator's file, at each deployment or start. */
    | { operatorFile: true };
  grants: {
    table: TableUse[];
    /** What the keys start with that it may read, and that it may write. */
    bucket?: { read: string[]; write: string[] };
    send: Queue[];
    secrets: SecretPurpose[];
    /** May assume the roles that Targets name. */
    targets?: true;
    /** May pull from the ECR registries that Targets name. */
    registries?: true;
    /** May read EKS's public catalogue of add-ons. */
    addons?: true;
    /** May publish to the SNS topics that sinks name. */
    topics?: true;
    /** May start, watch and kill runners. */
    runners?: true;
    /** May assume, for a runner, the roles that Targets name for Terraform. */
    terraformRoles?: true;
  };
}

/** A message that fails this often goes to the dead-letter queue; `tick` still re-drives the work. */
export const MAX_RECEIVES = 5;

/** What the loop of `Worker` does for a kind that has a journal. */
const TURNS: TableUse[] = ['get', 'put', 'putIf'];

/** Whoever first finds that the table was restored records it here. */
const PULSE = 'notes/installation';

/** It needs no token, and each request may wait for an identity provider. */
export const SIGN_IN_ROUTE = 'ANY /auth/{proxy+}';

/** The end-to-end tests refuse any call that `grants` lacks, and scripts/check-grants.mjs lists what they never used. */
export const FUNCTIONS = {
  webhook: {
    package: 'zip',
    memoryMb: 512,
    timeoutSeconds: 10,
    source: { routes: ['POST /webhooks/{repository}'] },
    grants: { table: ['get'], send: ['sources'], secrets: ['webhooks'] },
  },
  api: {
    package: 'zip',
    memoryMb: 1024,
    timeoutSeconds: 29,
    reachesOut: true,
    source: { routes: ['ANY /v1/{proxy+}', SIGN_IN_ROUTE, '$default'] },
    grants: {
      table: [...TURNS, 'query', 'query:list', 'scan'],
      bucket: { read: ['blobs/', 'notes/', 'uploads/'], write: ['blobs/', 'notes/', 'uploads/'] },
      send: [...QUEUES],
      secrets: ['admin', 'signin', 'targets', 'terraform', 'modules'],
      targets: true,
      terraformRoles: true,
    },
  },
  trigger: {
    package: 'image',
    memoryMb: 2048,
    timeoutSeconds: 900,
    reachesOut: true,
    source: { queue: 'sources', batchSize: 10, concurrency: 20 },
    grants: {
      table: [...TURNS, 'query', 'query:list'],
      bucket: {
        read: ['blobs/', 'uploads/', PULSE, 'notes/baselines/', 'notes/repositories/', 'notes/secrets/'],
        write: ['blobs/', PULSE, 'notes/baselines/', 'notes/repositories/', 'notes/secrets/'],
      },
      send: [...QUEUES],
      secrets: ['git', 'charts', 'decryption', 'targets'],
      targets: true,
      registries: true,
      addons: true,
    },
  },
  stage: {
    package: 'image',
    memoryMb: 1024,
    timeoutSeconds: 300,
    reachesOut: true,
    source: { queue: 'stages', batchSize: 10, concurrency: 100 },
    grants: {
      table: [...TURNS, 'query', 'query:list'],
      bucket: {
        read: ['blobs/', 'uploads/', 'launches/', PULSE, 'notes/applications/', 'notes/jobs/'],
        write: ['blobs/', 'launches/', PULSE, 'notes/applications/', 'notes/jobs/'],
      },
      send: [...QUEUES],
      secrets: ['targets', 'analysis'],
      targets: true,
      runners: true,
    },
  },
  drift: {
    package: 'zip',
    memoryMb: 1024,
    timeoutSeconds: 300,
    reachesOut: true,
    source: { queue: 'checks', batchSize: 10, concurrency: 20 },
    grants: {
      table: ['get', 'putIf', 'query'],
      bucket: { read: ['blobs/', 'notes/checks/'], write: ['notes/checks/'] },
      send: ['stages', 'checks'],
      secrets: ['targets'],
      targets: true,
    },
  },
  notify: {
    package: 'zip',
    memoryMb: 512,
    timeoutSeconds: 120,
    reachesOut: true,
    source: { queue: 'notices', batchSize: 10, concurrency: 10 },
    grants: {
      table: [...TURNS, 'query', 'query:list'],
      bucket: { read: ['notes/secrets/'], write: [] },
      send: ['notices', 'sources'],
      secrets: ['notifications', 'git'],
      topics: true,
    },
  },
  tick: {
    package: 'zip',
    memoryMb: 512,
    timeoutSeconds: 55,
    source: { everySeconds: 60 },
    grants: {
      table: ['get', 'putIf', 'query:due'],
      bucket: { read: [PULSE], write: [PULSE] },
      send: [...QUEUES],
      secrets: [],
    },
  },
  configure: {
    package: 'zip',
    memoryMb: 512,
    timeoutSeconds: 300,
    source: { operatorFile: true },
    grants: {
      table: ['get', 'putIf', 'query:list'],
      bucket: { read: ['blobs/', PULSE], write: ['blobs/', PULSE, 'notes/secrets/'] },
      send: ['sources', 'notices'],
      secrets: [],
    },
  },
} satisfies Record<string, FunctionSpec>;

export type FunctionName = keyof typeof FUNCTIONS;

/** One container for one job. It is granted nothing: all that it gets comes through the API, for its job's token. */
export const RUNNER = {
  /** The program, within the package's `dist` folder. */
  program: 'runner/index.mjs',
  cpus: 1,
  memoryMb: 2048,
  diskGb: 20,
  /** From SIGTERM to SIGKILL, when it is killed or its machine is taken away. Fargate allows no more. */
  stopSeconds: 120,
};
