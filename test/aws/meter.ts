import { FUNCTIONS } from '../../infra/topology.ts';
import { PRICES } from './prices.ts';

export const AWS_CALL_MS = 10;
/** Lambda gives a function one core for this much memory. */
const MB_PER_CORE = 1769;
/** Allowed on top of each invocation, for the git host and the cluster, which are on loopback here. */
const NETWORK_MS = { trigger: 300, drift: 200, stage: 200 };
/** Allowed for starting an instance, on top of the CPU time that its bundle takes. */
const START_MS = { zip: 200, image: 2000 };
/** Lambda's own three lines, and a line of metrics. */
const LOG_BYTES = 700;

export const total = (numbers) => numbers.reduce((sum, each) => sum + each, 0);

const bytesOf = (item = {}) =>
  total(Object.entries(item).map(([name, { S, N }]) => name.length + Buffer.byteLength(S ?? N)));

/** DynamoDB's units, rounded up: a write counts two more for an index whose key it may have moved. */
function unitsOf(input, output) {
  const read = (bytes) => Math.max(Math.ceil(bytes / 4096), 1);
  const write = (item) => Math.ceil(bytesOf(item) / 1024) + (item.dueAt || item.list ? 2 : 0);
  const [batch] = Object.values(input.RequestItems ?? {});
  if (input.Item) return { writeUnit: write(input.Item) };
  if (Array.isArray(batch)) return { writeUnit: total(batch.map(({ PutRequest }) => write(PutRequest?.Item ?? {}))) };
  if (!batch)
    return { readUnit: read(total((output.Items ?? [output.Item]).map(bytesOf))) * (input.IndexName ? 0.5 : 1) };
  const found = Object.values(output.Responses).flat();
  return { readUnit: batch.Keys.length + total(found.map((item) => read(bytesOf(item)) - 1)) };
}

function requestsOf({ action, body, answer }) {
  if (action.startsWith('dynamodb:')) return unitsOf(JSON.parse(body), JSON.parse(answer));
  const name = {
    's3:GetObject': 'bucketGet',
    's3:PutObject': 'bucketPut',
    'sqs:SendMessage': 'queueRequest',
    'ssm:GetParameter': 'parameterRead',
  }[action];
  if (!name) throw new Error(`${action} has no price`);
  return { [name]: 1 };
}

/** The most calls of which each began after the one before had ended. */
function inSequence(calls) {
  let [count, free] = [0, 0];
  for (const { start, end } of calls.toSorted((a, b) => a.end - b.end)) {
    if (start >= free) [count, free] = [count + 1, end];
  }
  return count;
}

/** How long Lambda would take over an invocation of `startWorkload`. Nothing is taken to overlap. */
export function millisecondsOf({ name, cpuMs, calls, importMs }) {
  const spec = FUNCTIONS[name];
  const share = Math.min(spec.memoryMb / MB_PER_CORE, 1);
  const start = importMs === undefined ? 0 : START_MS[spec.package];
  return start + cpuMs / share + inSequence(calls) * AWS_CALL_MS + (NETWORK_MS[name] ?? 0);
}

/** What an invocation is billed for, as `[what, amount, dollars]`. */
export function chargesOf(invocation, stack) {
  const { name, calls } = invocation;
  const { memoryMb, package: packaging, source } = FUNCTIONS[name];
  const diskMb = (stack.fn(name).EphemeralStorage?.Size ?? 512) - 512;
  const perSecond = (memoryMb * PRICES.gbSecond[packaging] + diskMb * PRICES.diskGbSecond) / 1024;
  const ms = millisecondsOf(invocation);
  // Its poller receives the batch, and deletes it.
  const requests = [...calls.map(requestsOf), { queueRequest: source.queue ? 2 : 0 }].flatMap(Object.entries);
  return [
    ...requests.map(([what, amount]) => [what, amount, amount * PRICES[what]]),
    ['invocations and logs', 1, PRICES.invocation + (LOG_BYTES / 2 ** 30) * PRICES.logGb],
    [`${name}, ms`, ms, (ms / 1000) * perSecond],
  ];
}
