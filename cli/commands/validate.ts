import { readFile, stat } from 'node:fs/promises';
import { posix } from 'node:path';
import { pMapIterable } from 'p-map';
import { count } from '../../lib/base/collections.ts';
import { InvalidInput, type Place } from '../../lib/base/errors.ts';
import { MAX_FILE_BYTES, readYaml } from '../../lib/base/yaml/index.ts';
import type { Catalogue, Listed } from '../../lib/dialects/catalogue.ts';
import { checkedConfig } from '../../lib/dialects/configs.ts';
import { type Declaration, declarationsIn, isDocument, readDeclaration } from '../../lib/dialects/davit.ts';
import { filedIn, mentionsApplication, titleOf } from '../../lib/dialects/filed.ts';
import { SHARED_FOLDER, sharedWatchersIn } from '../../lib/dialects/pipecd/event-watcher.ts';
import { keyOf } from '../../lib/dialects/plural/documents.ts';
import { isReadTogether, kindOf } from '../../lib/dialects/plural/known.ts';
import type { Library } from '../../lib/dialects/plural/library.ts';
import { DOCUMENT_FILE } from '../../lib/dialects/resource-files.ts';
import type { OwnAccess } from '../../lib/model/access.ts';
import { isDefinitionFile } from '../../lib/model/definition.ts';
import { ancestryOf } from '../../lib/model/patterns.ts';
import { resourceFoldersOf } from '../../lib/model/repository.ts';
import type { TreeEntry } from '../../lib/model/tree.ts';
import { NeedsNetwork } from '../../lib/render/index.ts';
import { Checkout, type Rendered } from '../checkout.ts';
import { sorted } from '../document-file.ts';
import { MADE_UP } from '../offline-world.ts';
import { type Output, printJson } from '../output.ts';
import { checkRego, OperatorPolicies } from '../policies.ts';
import { oneLine, print, tell } from '../terminal.ts';

const DAVIT_VERSION = /apiVersion["']?\s*:\s*["']?(davit\.dev|deployments\.plural\.sh)\//;

const READS_CLUSTER = /\bcluster\.(tags|metadata|distro|handle|name)\b/i;

const OFFLINE = { offline: true };
const RENDERS_AT_ONCE = 8;

class Findings {
  applications = 0;
  documents = 0;
  /** The applications that cannot be rendered offline, and had no fault until then. */
  readonly partial: { file: string; reason: string }[] = [];
  /** The documents that lie among applications, and that Davit would do nothing with. */
  readonly skipped: (Place & { document: string })[] = [];
  /** By message, since applications that share a file share its faults. */
  readonly faults = new Map<string, InvalidInput>();

  /** By a fault's message, the applications that met it outside their own folders, as in a chart that they share. */
  readonly metBy = new Map<string, string[]>();

  add(error: unknown, application?: string): void {
    if (!(error instanceof InvalidInput)) throw error;
    this.faults.set(error.message, error);
    if (application) this.metBy.set(error.message, [...(this.metBy.get(error.message) ?? []), application]);
  }
}

export async function validate(
  path: string,
  { output, config, repository }: Output & { config?: string; repository?: string },
): Promise<void> {
  if (repository && !config) throw new InvalidInput('--repository goes with --config');
  const policies = config ? await OperatorPolicies.read(config, repository) : undefined;
  const findings = new Findings();
  // An operator's file stands alone, and git may well ignore it.
  const info = await stat(path).catch(() => undefined);
  const content = info?.isFile() && !isDefinitionFile(path) ? await readFile(path) : undefined;
  if (content && !mentionsApplication(String(content))) await checkDocuments(findings, content, path);
  else await checkTree(findings, await Checkout.open(path), policies);

  const { applications, documents, partial, skipped } = findings;
  if (applications + documents + findings.faults.size === 0) {
    findings.add(new InvalidInput('there is no application or Davit document here', { file: path }));
  }
  const faults = [...findings.faults.values()];
  if (faults.length > 0) process.exitCode = 1;
  if (output === 'json') {
    return printJson({
      applications,
      documents,
      partial,
      skipped,
      faults: faults.map(({ place, problem }) => ({ ...place, problem })),
    });
  }
  for (const { file, reason } of partial) tell(oneLine(`note: ${file} is checked only in part: ${reason}`));
  for (const { file, line, document } of skipped)
    tell(oneLine(`note: ${file}:${line}: ${document} is not deployed: it is no application, and none names it`));
  for (const { message } of faults) {
    const [first, ...others] = findings.metBy.get(message) ?? [];
    const more = others.length > 0 ? ` and ${count(others.length, 'other')}` : '';
    tell(oneLine(first ? `${message} (for ${first}${more})` : message));
  }
  const checked = `${count(applications, 'application')} and ${count(documents, 'Davit document')}`;
  print(`Checked ${checked}: ${count(faults.length, 'fault')}.`);
}

async function checkTree(
  findings: Findings,
  checkout: Checkout,
  policies: OperatorPolicies | undefined,
): Promise<void> {
  const check = async (file: string, rendering: Promise<Rendered>, access?: OwnAccess): Promise<void> => {
    findings.applications++;
    const judge = async (render: Rendered): Promise<void> => {
      for (const denial of (await policies?.denialsOf(file, render.definition, render, access)) ?? [])
        findings.add(new InvalidInput(denial, { file: checkout.shown(file) }));
    };
    await rendering.then(judge).catch((error) => {
      if (error instanceof NeedsNetwork) findings.partial.push({ file: checkout.shown(file), reason: error.message });
      else findings.add(checkout.fault(error, file), isAway(error, file) ? checkout.shown(file) : undefined);
    });
  };
  const renderFile = ({ path }: TreeEntry) => (isDefinitionFile(path) ? checkout.render(path, OFFLINE) : undefined);
  for await (const [entry, rendering] of renderedAhead(await checkout.files(), renderFile)) {
    const { path } = entry;
    if (rendering) await check(path, rendering);
    else {
      const content = await davitDocumentsIn(checkout, entry);
      if (content) await checkDocuments(findings, content, checkout.shown(path));
    }
  }

  for (const fault of (await sharedWatchersIn(checkout.tree)).faults) {
    const file = fault.place?.file ?? SHARED_FOLDER;
    if (checkout.includes(file)) findings.add(checkout.fault(fault, file));
  }

  const resources = resourceFoldersOf({});
  const catalogue = await checkout.catalogue(resources);
  const library = await checkout.library(catalogue);
  const applications = await checkout.listed(catalogue, library);
  const renderListed = (listed: Listed) =>
    checkout.renderListed(listed, catalogue, OFFLINE).then((render) => {
      policies?.checkProviders(listed.file, render.definition, catalogue.plural);
      return render;
    });
  for await (const [listed, rendering] of renderedAhead(applications, renderListed)) {
    const madeUp = listed.plural?.target === MADE_UP;
    await check(
      listed.file,
      madeUp ? rendering.catch((error) => blameCluster(checkout, error)) : rendering,
      listed.plural?.access,
    );
  }
  if (library) await checkPlural(findings, checkout, library, applications);
  checkBeside(findings, checkout, catalogue, resources);
}

/** Each item in order, with its settled render. Several are under way at once, since most wait for a program. */
function renderedAhead<Item, Rendering>(
  items: Item[],
  render: (item: Item) => Rendering,
): AsyncIterable<[Item, Rendering]> {
  const settle = async (item: Item): Promise<[Item, Rendering]> => {
    const rendering = render(item);
    await Promise.allSettled([rendering]);
    return [item, rendering];
  };
  return pMapIterable(items, settle, { concurrency: RENDERS_AT_ONCE });
}

function isAway({ place }: InvalidInput, application: string): boolean {
  const folder = posix.dirname(application);
  return isDefinitionFile(application) && folder !== '.' && !!place && !place.file.startsWith(`${folder}/`);
}

/** A file that reads a cluster's particulars may be right for each real one, and fail for one that is made up. */
async function blameCluster({ tree }: Checkout, error: unknown): Promise<never> {
  if (!(error instanceof InvalidInput && error.place)) throw error;
  const entry = await tree.stat(error.place.file);
  if (entry?.type !== 'file' || !READS_CLUSTER.test(String(await tree.read(entry, MAX_FILE_BYTES)))) throw error;
  throw new NeedsNetwork(`no Cluster here is one that it selects, and for a made-up one: ${error.message}`);
}

/** The files and documents that lie among Apps. Elsewhere, what is not Davit's is none of its business. */
function checkBeside(findings: Findings, checkout: Checkout, catalogue: Catalogue, resources: string[]): void {
  const homes = new Set([...resources, ...catalogue.applications.map(({ file }) => file)]);
  const counts = (file: string): boolean => checkout.includes(file) && ancestryOf(file).some((path) => homes.has(path));
  for (const { path, fault } of catalogue.unreadable) if (counts(path)) findings.add(checkout.fault(fault, path));
  const unused = new Set(catalogue.unused());
  for (const document of catalogue.documents()) {
    const { file, config, encrypted } = document;
    if (!unused.has(document)) {
      if (!config || encrypted || !checkout.includes(file)) continue;
      try {
        checkedConfig(document);
      } catch (error) {
        findings.add(checkout.fault(error, file));
      }
    } else if (counts(file))
      findings.skipped.push({ ...document.placeOf([]), file: checkout.shown(file), document: titleOf(document) });
  }
}

/** The documents that are no application, and the fleets that select no cluster that is known here. */
async function checkPlural(
  findings: Findings,
  checkout: Checkout,
  library: Library,
  applications: Listed[],
): Promise<void> {
  const rendered = new Set(applications.map(({ file, plural }) => `${file} ${plural?.document}`));
  for (const document of library.catalogue.plural) {
    const { file } = document;
    if (!checkout.includes(file) || !isReadTogether(document) || rendered.has(`${file} ${keyOf(document)}`)) continue;
    findings.documents++;
    try {
      const { error } = await library.resolve(document);
      if (error) throw error;
      await kindOf(document).declare?.(document, library.readingOf(document), () => []);
    } catch (error) {
      if (error instanceof NeedsNetwork) findings.partial.push({ file: checkout.shown(file), reason: error.message });
      else findings.add(checkout.fault(error, file));
    }
  }
}

/** The content of a file that holds Davit's documents, or that seems meant to and cannot be parsed. */
async function davitDocumentsIn({ tree }: Checkout, entry: TreeEntry): Promise<Buffer | undefined> {
  if (entry.type !== 'file' || !DOCUMENT_FILE.test(entry.path)) return undefined;
  const content = await tree.read(entry, MAX_FILE_BYTES).catch((error) => {
    // Too large to be an operator's file.
    if (!(error instanceof InvalidInput)) throw error;
  });
  if (!content || !DAVIT_VERSION.test(String(content))) return undefined;
  try {
    return readYaml(content, entry.path).some(({ value }) => isDocument(value)) ? content : undefined;
  } catch {
    return content;
  }
}

async function checkDocuments(findings: Findings, content: Buffer, file: string): Promise<void> {
  const declared: [Declaration, Place][] = [];
  const attempt = (check: () => unknown): void => {
    try {
      check();
    } catch (error) {
      findings.add(error);
    }
  };
  attempt(() => {
    const { declarations, applied } = sorted(filedIn(content, file));
    findings.documents += declarations.length;
    for (const document of declarations)
      attempt(() => declared.push([readDeclaration(document), document.placeOf(['spec', 'policy'])]));
    declarationsIn(declarations, '.');
    if (applied.some(({ reader, plural }) => reader || plural)) return;
    findings.documents += applied.length;
    for (const document of applied) if (!document.encrypted) attempt(() => checkedConfig(document));
  });
  for (const [declaration, place] of declared) {
    await checkRego(declaration, place).catch((error) => {
      if (error instanceof NeedsNetwork) findings.partial.push({ file, reason: error.message });
      else findings.add(error);
    });
  }
}
