import { CRD, definedKindOf, groupKindOf, type Manifest, NAMESPACE, type ObjectRef, refOf } from './manifest.ts';

const CLUSTER_SCOPED: Record<string, string[]> = {
  '': ['Namespace', 'Node', 'PersistentVolume'],
  'admissionregistration.k8s.io': [
    'MutatingAdmissionPolicy',
    'MutatingAdmissionPolicyBinding',
    'MutatingWebhookConfiguration',
    'ValidatingAdmissionPolicy',
    'ValidatingAdmissionPolicyBinding',
    'ValidatingWebhookConfiguration',
  ],
  'apiextensions.k8s.io': ['CustomResourceDefinition'],
  'apiregistration.k8s.io': ['APIService'],
  'flowcontrol.apiserver.k8s.io': ['FlowSchema', 'PriorityLevelConfiguration'],
  'networking.k8s.io': ['IngressClass'],
  'node.k8s.io': ['RuntimeClass'],
  'rbac.authorization.k8s.io': ['ClusterRole', 'ClusterRoleBinding'],
  'scheduling.k8s.io': ['PriorityClass'],
  'storage.k8s.io': ['CSIDriver', 'StorageClass', 'VolumeAttributesClass'],
};

/** The kinds known to be cluster-scoped without asking a cluster, which has the last word when they are applied. */
export function clusterScopedKinds(manifests: Manifest[]): Set<string> {
  return new Set([
    ...Object.entries(CLUSTER_SCOPED).flatMap(([group, kinds]) =>
      kinds.map((kind) => (group ? `${kind}.${group}` : kind)),
    ),
    ...manifests.filter((each) => groupKindOf(each) === CRD && each.spec?.scope === 'Cluster').map(definedKindOf),
  ]);
}

/** A copy in the given namespace, or in none. */
export function inNamespace(manifest: Manifest, namespace: string | undefined): Manifest {
  const { namespace: _own, ...metadata } = manifest.metadata;
  return { ...manifest, metadata: namespace === undefined ? metadata : { ...metadata, namespace } };
}

/** Where an object will be: in the application's namespace if it has one, or else in its own, or else in `default`. */
export function placedRefOf(manifest: Manifest, clusterScoped: Set<string>, namespace: string | undefined): ObjectRef {
  const global = clusterScoped.has(groupKindOf(manifest));
  return {
    ...refOf(manifest),
    namespace: global ? undefined : (namespace ?? manifest.metadata.namespace ?? 'default'),
  };
}

/** One namespace that an application creates, has to itself, and cannot leave. It renders files that nobody has merged. */
export interface Sandbox {
  namespace: string;
  /** Approves the deletion of what the application has itself created. */
  approver: string;
}

/** A name that ends in `*` stands for all that start with the rest of it. */
export function coversNamespace(namespaces: string[] | undefined, name: string): boolean {
  return namespaces?.some((each) => (each.endsWith('*') ? name.startsWith(each.slice(0, -1)) : each === name)) ?? true;
}

/** What is left of a grant's namespaces for an application. */
export function namespacesWithin(granted: string[] | undefined, sandbox: Sandbox | undefined): string[] | undefined {
  return sandbox ? [sandbox.namespace].filter((name) => coversNamespace(granted, name)) : granted;
}

/** Why a grant's namespaces do not cover an object. Its namespace must be absent exactly if it is cluster-scoped. */
export function grantFault(namespaces: string[] | undefined, ref: ObjectRef): string | undefined {
  const namespace = groupKindOf(ref) === NAMESPACE ? ref.name : ref.namespace;
  if (!namespaces || (namespace && coversNamespace(namespaces, namespace))) return undefined;
  return `is ${namespace ? '' : 'cluster-scoped, and so '}outside the namespaces granted to the repository (${namespaces.join(', ')})`;
}

export const OUTSIDE_NAMESPACE = 'is cluster-scoped, which enforceNamespace forbids';
