import { startLocal } from '../../infra/local/index.ts';

// Davit on a seeded folder, in a process of its own. It answers each message with what it has read since the last.
const [dataDir] = process.argv.slice(2);
let counts = { calls: 0, keys: 0, items: 0 };
// No message is sent, so nothing but the API is at work, and the copies stay as they are.
const faults = async ({ service }, go) => (service === 'bus' ? undefined : go());
const davit = await startLocal({ declarations: [], dataDir, port: 0, faults });
const { dynamo, table } = davit.host;
const send = dynamo.send.bind(dynamo);
dynamo.send = async (command) => {
  const answer = await send(command);
  // `tick` goes on meanwhile.
  if (command.input.IndexName === 'due') return answer;
  counts.calls++;
  const read = answer.Items ?? answer.Responses?.[table] ?? (answer.Item ? [answer.Item] : []);
  counts[command.input.IndexName ? 'keys' : 'items'] += read.length;
  return answer;
};
process.on('message', () => {
  process.send({ ...counts, megabytes: process.resourceUsage().maxRSS / 1024 });
  counts = { calls: 0, keys: 0, items: 0 };
});
process.on('disconnect', () => davit.stop().then(() => process.exit()));
process.send({ url: davit.url, token: davit.adminToken });
