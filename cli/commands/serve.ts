import { resolve } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { dataKeyFile } from '../../infra/local/data-bucket.ts';
import { adminTokenFile } from '../../infra/local/data-folder.ts';
import { startLocal } from '../../infra/local/index.ts';
import { readOperatorFile } from '../../lib/dialects/davit.ts';
import { checkPrerequisites } from '../../lib/tools/prerequisites.ts';
import { stopSignal } from '../signals.ts';
import { print } from '../terminal.ts';

export async function serve({ config, data, port }: { config: string; data: string; port: number }): Promise<void> {
  // On a machine with much memory, V8 would let garbage grow to three times what is live.
  setFlagsFromString('--heap-growing-percent=50');
  const stopping = stopSignal();
  const adminToken = process.env.DAVIT_ADMIN_TOKEN?.trim();
  const dataKey = process.env.DAVIT_DATA_KEY?.trim();
  const dataDir = resolve(data);
  const declarations = await readOperatorFile(config);
  await checkPrerequisites();
  const davit = await startLocal({ declarations, dataDir, port, adminToken, dataKey });
  print(`Davit is serving on ${davit.url}`);
  print(`The admin token is in ${adminToken ? 'DAVIT_ADMIN_TOKEN' : adminTokenFile(dataDir)}`);
  print(`The key to the data is in ${dataKey ? 'DAVIT_DATA_KEY' : dataKeyFile(dataDir)}`);
  await stopping;
  await davit.stop();
}
