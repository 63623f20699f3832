// Installs and builds whatever is missing or stale. It has no dependencies, and writes only to stderr.
import './check-node.mjs';
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readJson, root, STAMP, sourceDigest } from './build-stamp.mjs';

function fail(message) {
  console.error(message);
  process.exit(1);
}

function run(what, command, args) {
  console.error(`${what}...`);
  const { status, error } = spawnSync(command, args, { cwd: root, stdio: ['ignore', 2, 2] });
  if (status !== 0) fail(`${what} failed${error ? `: ${error.message}` : ''}`);
}

function isInstalled() {
  return Object.entries(readJson(root, 'package-lock.json').packages).every(([path, { version, optional }]) => {
    if (!path || optional) return true;
    return existsSync(join(root, path, 'package.json')) && readJson(root, path, 'package.json').version === version;
  });
}

if (!isInstalled()) {
  // Both follow the lock file, but `ci` would first delete all that is already there.
  const install = existsSync(join(root, 'node_modules')) ? ['install', '--no-save'] : ['ci'];
  run('Installing packages', 'npm', [...install, '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund']);
}

if (!existsSync(STAMP) || readFileSync(STAMP, 'utf8') !== sourceDigest()) {
  run('Building', process.execPath, ['scripts/build.mjs']);
}
