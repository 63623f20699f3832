// Stops a Node that is too old with one line, so it uses nothing new. The build copies it beside the CLI.
import { readFileSync } from 'node:fs';

const { engines } = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8'));
const [, series, latest] = /^\^(\S+) \|\| >=(\S+)$/.exec(engines.node);
const { node } = process.versions;
const isFrom = (version) => node.localeCompare(version, 'en', { numeric: true }) >= 0;

if (!isFrom(Number.parseInt(node, 10) === Number.parseInt(series, 10) ? series : latest)) {
  console.error(`error: Davit does not run on Node.js ${node}: install Node.js ${series}, or ${latest} or later`);
  process.exit(1);
}
