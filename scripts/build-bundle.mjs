import { copyFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { build } from 'esbuild';
import { readJson, root } from './build-stamp.mjs';

/** Bundled CommonJS libraries expect these three, which an ES module lacks. */
const COMMONJS_GLOBALS = [
  "import{createRequire as __createRequire}from'node:module';",
  'const require=__createRequire(import.meta.url),__filename=import.meta.filename,__dirname=import.meta.dirname;',
].join('');

/** The Kubernetes client does not declare itself free of side effects, so all its generated API would be kept. */
const shakeKubernetesClient = {
  name: 'shake-kubernetes-client',
  setup(esbuild) {
    esbuild.onResolve({ filter: /^\.\.?\/.*\.js$/ }, ({ path, resolveDir }) =>
      /@kubernetes[\\/]client-node/.test(resolveDir) ? { path: join(resolveDir, path), sideEffects: false } : undefined,
    );
  },
};

/** node-fetch, which the Kubernetes client imports, loads 300 KB of this for versions of Node that have no `URL`. */
const useNodesUrl = {
  name: 'use-nodes-url',
  setup(esbuild) {
    esbuild.onResolve({ filter: /^whatwg-url$/ }, ({ resolveDir }) =>
      /[\\/]node-fetch[\\/]/.test(resolveDir) ? { path: 'node:url', external: true } : undefined,
    );
  },
};

/** Bundles into `outdir` all but the package's `dependencies`. What is imported with `import()` loads on first use. */
export async function bundle(options) {
  const { metafile } = await build({
    absWorkingDir: root,
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node20.19',
    // The AWS SDK's ES build can be tree-shaken; its CommonJS build cannot.
    mainFields: ['module', 'main'],
    external: Object.keys(readJson(root, 'package.json').dependencies),
    chunkNames: 'chunks/[name]-[hash]',
    banner: { js: COMMONJS_GLOBALS },
    // Names stay, so that a stack trace can be read without a source map.
    minifySyntax: true,
    minifyWhitespace: true,
    lineLimit: 200,
    legalComments: 'none',
    metafile: true,
    logLevel: 'warning',
    plugins: [shakeKubernetesClient, useNodesUrl],
    ...options,
  });
  const inputs = Object.values(metafile.outputs).flatMap((output) => Object.keys(output.inputs));
  writeFileSync(join(options.outdir, 'THIRD-PARTY-NOTICES.txt'), notices(inputs));
  addLua(metafile);
}

/** wasmoon reads its WebAssembly from beside the file that it is in. */
function addLua({ outputs }) {
  const from = 'node_modules/wasmoon/dist';
  for (const [file, { inputs }] of Object.entries(outputs)) {
    if (Object.keys(inputs).some((input) => input.endsWith(`${from}/index.js`)))
      copyFileSync(join(root, from, 'glue.wasm'), join(root, dirname(file), 'glue.wasm'));
  }
}

/** The licences of the packages that `inputs`, which are paths from the root, belong to. */
export function notices(inputs) {
  const packages = inputs
    .flatMap((file) => file.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? [])
    .map((dir) => join(root, dir));
  const entries = [...new Set(packages)].filter((dir) => existsSync(dir)).map(notice);
  return ['This bundle contains the following packages.', ...[...new Set(entries)].sort()].join(
    `\n\n${'-'.repeat(80)}\n`,
  );
}

function notice(dir) {
  const { name, version, license = 'see below' } = readJson(dir, 'package.json');
  const texts = readdirSync(dir, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /^(licen[cs]e|copying|notice)/i.test(entry.name))
    .map((entry) => readFileSync(join(dir, entry.name), 'utf8').trim());
  return [`${name} ${version} (${license})`, ...texts].join('\n\n');
}
