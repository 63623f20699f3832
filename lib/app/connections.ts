import { noFaults } from '../base/fault.ts';
import { Connections } from '../drivers/kubernetes/connection.ts';
import type { Host } from './host.ts';

/** Each call gives a new set, with caches of its own. */
export function connectionsOf(host: Host): Connections {
  return new Connections({ ...host, faults: host.faults ?? noFaults });
}
