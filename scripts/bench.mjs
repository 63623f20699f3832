import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { bundle } from './build-bundle.mjs';
import { root } from './build-stamp.mjs';

/** Each is a file of test/bench that exports `main(root, bundles)`, with the programs there that it starts. */
const COMMANDS = {
  main: ['race', 'remote', 'distant'],
  functions: [],
  lists: ['remote', 'lists-server'],
  burst: ['remote'],
  inputs: ['remote', 'distant'],
  soak: ['remote', 'probe'],
};

// What follows the command's name is its own to parse.
const [command] = process.argv.splice(2, 1);
const outdir = join(root, 'node_modules/.cache/davit-bench', command);
const entryPoints = [command, ...COMMANDS[command]].map((name) => `test/bench/${name}.ts`);
await bundle({ entryPoints, outdir, outExtension: { '.js': '.mjs' } });
const { main } = await import(pathToFileURL(join(outdir, `${command}.mjs`)));
process.exitCode = await main(root, outdir);
