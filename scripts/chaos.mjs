import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { bundle } from './build-bundle.mjs';
import { root } from './build-stamp.mjs';

const outdir = join(root, 'node_modules/.cache/davit-chaos');
const entryPoints = { main: 'test/chaos/main.ts', runner: 'functions/runner.ts' };
await bundle({ entryPoints, outdir, outExtension: { '.js': '.mjs' } });
const { main } = await import(pathToFileURL(join(outdir, 'main.mjs')));
process.exitCode = await main(outdir, process.argv.slice(2));
