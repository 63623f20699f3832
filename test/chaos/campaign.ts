import { seeded } from '../bench/random.ts';
import type { Fault, Schedule } from './schedule.ts';

/** A call that a scenario makes when nothing goes wrong. */
export interface Point {
  place: string;
  nth: number;
  service: string;
  write: boolean;
}

const OUTAGES = [1, 1, 2, 5, 12];

/** For each kind, the calls that it can strike, and the amounts that it takes. */
const MIXED: [Fault['kind'], (point: Point) => boolean, number[]?][] = [
  ['kill-before', ({ write }) => write],
  ['kill-after', ({ write }) => write],
  ['freeze', isWorkers, [0, 0, 20, 45, 100, 200]],
  ['overlap', isWorkers, [1, 2, 3, 4, 6, 9]],
  ['throttle', () => true, OUTAGES],
  ['error', () => true, OUTAGES],
  ['timeout', () => true, OUTAGES],
  ['lost', ({ write, service }) => write || service === 'git'],
  ['resend', (point) => point.write && isWorkers(point)],
  ['drop', ({ service }) => service === 'bus'],
  ['repeat', ({ service, write }) => service === 'bus' || (service === 'launcher' && write)],
  ['delay', ({ service }) => service === 'bus', [2, 20, 45, 100]],
  ['reorder', ({ service }) => service === 'bus'],
];

/** The calls of git and of runners come from other processes, which cannot be frozen. */
function isWorkers({ place, service }: Point) {
  return service !== 'git' && !place.startsWith('runner:');
}

/** A kill on each side of each write, and at each write to the cluster a freeze that outlasts the whole scenario. */
export function systematic(scenario: string, points: Point[]): Schedule[] {
  return points
    .filter(({ write }) => write)
    .flatMap(({ place, nth, service }): Fault[] => [
      { kind: 'kill-before', place, nth },
      { kind: 'kill-after', place, nth },
      ...(service === 'cluster' ? [{ kind: 'freeze', place, nth, amount: 200 }] : []),
    ])
    .map((fault) => ({ scenario, faults: [fault] }));
}

/** Two to six faults. The service is drawn before the call, or nearly all would strike the table. */
export function mixture(scenario: string, points: Point[], seed: string): Schedule {
  const { pick } = seeded(seed);
  const draw = (): Fault => {
    const [kind, fits, amounts] = pick(MIXED);
    const fitting = points.filter(fits);
    const service = pick([...new Set(fitting.map((point) => point.service))].sort());
    const { place, nth } = pick(fitting.filter((point) => point.service === service));
    return { kind, place, nth, ...(amounts && { amount: pick(amounts) }) };
  };
  return { scenario, faults: Array.from({ length: pick([2, 3, 4, 5, 6]) }, draw) };
}
