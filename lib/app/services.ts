import { noFaults } from '../base/fault.ts';
import { Bus } from '../bus/bus.ts';
import { Edits } from '../engine/edits.ts';
import type { Services } from '../features/services.ts';
import { KINDS } from '../model/kinds.ts';
import { Blobs } from '../store/blobs.ts';
import { ClaimStore } from '../store/claims.ts';
import { InboxStore } from '../store/inbox.ts';
import { Installation } from '../store/installation.ts';
import { MarkStore } from '../store/marks.ts';
import { ResourceStore } from '../store/resources.ts';
import { StateStore } from '../store/states.ts';
import { Table } from '../store/table.ts';
import { Timelines } from '../store/timelines.ts';
import type { Host } from './host.ts';

const built = new WeakMap<Host, Services>();

/** Functions on one host share these, and so their caches and batches. */
export function servicesOf(host: Host): Services {
  const known = built.get(host);
  if (known) return known;
  const { clock, log, bootId, faults = noFaults } = host;
  const table = new Table(host.dynamo, host.table, faults);
  const blobs = new Blobs(host.bucket, faults);
  const engine = {
    store: new ResourceStore(table),
    bus: new Bus(host.sqs, host.queueUrls, faults),
    clock,
    log,
    traits: KINDS,
    bootId,
  };
  const services = {
    ...engine,
    edits: new Edits(engine),
    table,
    blobs,
    claims: new ClaimStore(table),
    marks: new MarkStore(table),
    inbox: new InboxStore(table),
    timelines: new Timelines(table),
    states: new StateStore(table, blobs),
    installation: new Installation(table, blobs, clock),
    measure: host.measure,
  };
  built.set(host, services);
  return services;
}
