import semver from 'semver';
import { InvalidInput, Unavailable } from '../base/errors.ts';
import { oncePer } from '../base/once.ts';
import { cacheEntry, install, programIn } from './cache.ts';
import { catalogue, type Tool, type ToolName } from './catalogue.ts';
import { installFromConda } from './conda.ts';
import { findOnPath, isExecutable, versionFits } from './path.ts';
import { downloadRelease, releaseFor } from './release.ts';

export type { ToolName } from './catalogue.ts';

const resolved = new Map<string, Promise<string>>();
const installing = new Map<string, Promise<void>>();

/**
 * The absolute path of a program, from the first of: the cache, PATH, conda-forge, the maker's release.
 * `version` is exact (`1.34.3`) or a series (`1.34`); without it, any version that the catalogue accepts will do.
 */
export async function resolveTool(name: ToolName, version?: string): Promise<string> {
  const range = rangeOf(name, version);
  return oncePer(
    resolved,
    cacheEntry(name, range),
    async () => (await findTool(name, version)) ?? obtain(name, catalogue[name], range),
  );
}

/** As `resolveTool`, but it downloads nothing. */
export async function findTool(name: ToolName, version?: string): Promise<string | undefined> {
  const range = rangeOf(name, version);
  const { conda, versionArgs }: Tool = catalogue[name];
  for (const entry of [...(conda ? [condaEntryOf(conda, range)] : []), cacheEntry(name, range)]) {
    if (await isExecutable(programIn(entry, name))) return programIn(entry, name);
  }
  for (const file of await findOnPath(name)) {
    if (await versionFits(file, versionArgs, range)) return file;
  }
  return undefined;
}

function condaEntryOf(name: string, range: string): string {
  return cacheEntry(`conda-${name}`, range);
}

function rangeOf(name: ToolName, version: string | undefined): string {
  if (!Object.hasOwn(catalogue, name)) {
    throw new InvalidInput(`unknown tool "${name}"; the tools are ${Object.keys(catalogue).join(', ')}`);
  }
  const range = version?.replace(/^v/, '') ?? catalogue[name].accepts;
  if (version !== undefined && !(/^\d+(\.\d+){0,2}$/.test(range) && semver.validRange(range))) {
    throw new InvalidInput(
      `${JSON.stringify(version)} is not a version of ${name}; write one like ${catalogue[name].version}`,
    );
  }
  return range;
}

async function obtain(name: string, tool: Tool, range: string): Promise<string> {
  const releaseEntry = cacheEntry(name, range);
  const failures: string[] = [];
  const installs = async (entry: string, fill: Parameters<typeof install>[2]): Promise<boolean> => {
    try {
      await oncePer(installing, entry, () => install(entry, name, fill));
    } catch (error) {
      if (!(error instanceof Unavailable)) throw error;
      failures.push(error.message);
    }
    return isExecutable(programIn(entry, name));
  };

  const { conda } = tool;
  const hasMicromamba = (await findOnPath('micromamba')).length > 0;
  if (conda && hasMicromamba) {
    const entry = condaEntryOf(conda, range);
    if (await installs(entry, (prefix, scratch) => installFromConda(conda, range, prefix, scratch)))
      return programIn(entry, name);
  }

  const known = [tool.version, ...(tool.otherVersions ?? [])];
  const exact = known.find((version) => semver.satisfies(version, range)) ?? semver.valid(range);
  const release = exact && releaseFor(tool, exact, process);
  if (!exact) failures.push(`a download needs a full version, such as ${semver.minVersion(range)}`);
  else if (!release) failures.push(`its maker publishes no build for ${process.platform} ${process.arch}`);
  else if (
    await installs(releaseEntry, (prefix, scratch) => downloadRelease(release, programIn(prefix, name), scratch))
  ) {
    return programIn(releaseEntry, name);
  }

  const remedy =
    hasMicromamba || !conda ? 'put it on PATH' : 'put it on PATH, or install micromamba to get it from conda-forge';
  throw new Unavailable(`${name} ${range} is needed: ${remedy} (${failures.join('; ')})`);
}
