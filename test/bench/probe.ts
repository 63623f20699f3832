import { renameSync, writeFileSync } from 'node:fs';

// Loaded into the server with `--import`. Only the heap that survives a collection can show a leak.
process.on('SIGUSR2', () => {
  globalThis.gc();
  writeFileSync('memory.new', JSON.stringify(process.memoryUsage()));
  renameSync('memory.new', 'memory.json');
});
