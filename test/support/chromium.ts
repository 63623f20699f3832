import { createRequire } from 'node:module';
import { execa } from 'execa';

const { chromium } = createRequire(import.meta.url)('playwright-core');

/** Chromium asks nothing of the network, and can resolve no name. */
const OFFLINE = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
];

export async function launchChromium() {
  const executablePath = process.env.DAVIT_TEST_CHROMIUM ?? (await execa('which', ['chromium'])).stdout;
  return chromium.launch({ executablePath, args: OFFLINE });
}
