import { toJson } from '../../base/json.ts';
import { childOf } from '../../base/yaml/plain.ts';
import type { AutomationSpec, CatalogSpec, Supplier, TriggerSpec } from '../../model/automation.ts';
import { documentId, ownerOf } from '../../model/registry.ts';
import type { Filed } from '../filed.ts';
import { WrittenAutomation, WrittenCatalog, WrittenTrigger } from './automation-schema.ts';
import { parserOf } from './document.ts';
import { at, faultAt, type PluralKind, type RegistryResolver, type Site } from './resolver.ts';

const parse = parserOf(WrittenAutomation);
const parseCatalog = parserOf(WrittenCatalog);
const parseTrigger = parserOf(WrittenTrigger);

/** It is looked for in the template, so that no input can choose another, or none. */
const GOVERNANCE_LINE = /Plural [Gg]overnance:\**[ \t]+((?:[\w-]|\{\{.*?\}\})+)/;

function supplierOf(resolver: RegistryResolver, { url, ...access }: Site): Supplier {
  return { url, access: access.login || access.ecr ? resolver.keep(toJson(access)) : undefined };
}

async function externalOf(document: Filed, resolver: RegistryResolver): Promise<AutomationSpec['external']> {
  const { git, creates, repositoryRef } = parse(document).spec;
  const folders = [git, creates?.git].flatMap((each) => each ?? []);
  const external = folders.map(async ({ url, ref, folder, files }) => {
    const named = url ? { url } : repositoryRef;
    const remote =
      named && (await resolver.site('GitRepository', named, at(document, 'spec', url ? 'git' : 'repositoryRef')));
    return { from: remote && supplierOf(resolver, remote), ref, folder, files: files.length > 0 ? files : undefined };
  });
  return Promise.all(external);
}

/** Only one beside it, since a catalog's bindings say who may run what is in it. */
async function catalogOf(document: Filed, resolver: RegistryResolver): Promise<string | undefined> {
  const { metadata, spec } = parse(document);
  if (!spec.catalogRef) return undefined;
  const { name, namespace = metadata.namespace } = spec.catalogRef;
  const named = (await resolver.documents('Catalog')).filter((each) => each.name === name);
  const found =
    named.find((each) => (each.namespace ?? 'default') === namespace) ??
    (spec.catalogRef.namespace ? undefined : named[0]);
  if (!found) throw faultAt(at(document, 'spec', 'catalogRef'), `there is no Catalog ${name} among the documents`);
  return documentId(ownerOf(resolver.owner), { kind: 'Catalog', namespace: found.namespace ?? 'default', name });
}

export const PR_AUTOMATION: PluralKind = {
  schema: parse.schema,
  check: parse,
  async declare(document, resolver): Promise<AutomationSpec> {
    const { metadata, spec } = parse(document);
    const { name = metadata.name, creates, updates, deletes, vendor } = spec;
    const { title = spec.message?.split('\n')[0] || name, message = title } = spec;
    const [settings] = await resolver.documents('DeploymentSettings');
    const charts =
      vendor?.helm &&
      (await resolver.site('HelmRepository', vendor.helm, at(document, 'spec', 'vendor', 'helm', 'url')));
    return {
      file: document.file,
      namespace: metadata.namespace,
      labels: metadata.labels,
      displayName: name,
      documentation: spec.documentation,
      catalog: await catalogOf(document, resolver),
      inputs: spec.configuration,
      confirmation: spec.confirmation,
      secrets: spec.secrets,
      connection: spec.scmConnectionRef?.name,
      identifier: spec.identifier,
      management: childOf(childOf(settings?.value, 'spec'), 'managementRepo')?.toString(),
      base: spec.branch,
      branchPrefix: spec.branchPrefix,
      title,
      message,
      pullLabels: spec.labels,
      patch: spec.patch,
      governance: GOVERNANCE_LINE.exec(message)?.[1],
      changes: { creates: creates && { templates: creates.templates }, updates, deletes, vendor },
      lua: spec.lua,
      external: await externalOf(document, resolver),
      chartServer: charts && supplierOf(resolver, charts),
    };
  },
};

export const CATALOG: PluralKind = {
  schema: parseCatalog.schema,
  check: parseCatalog,
  async declare(document): Promise<CatalogSpec> {
    const { metadata, spec } = parseCatalog(document);
    const { name = metadata.name, author, description, category, tags } = spec;
    return { displayName: name, author, description, category, tags };
  },
};

export const PR_AUTOMATION_TRIGGER: PluralKind = {
  schema: parseTrigger.schema,
  check: parseTrigger,
  async declare(document): Promise<TriggerSpec> {
    const { metadata, spec } = parseTrigger(document);
    const { name, namespace } = spec.prAutomationRef;
    return {
      automation: { name, namespace: namespace || metadata.namespace },
      branch: spec.branch,
      context: spec.context,
    };
  },
};
