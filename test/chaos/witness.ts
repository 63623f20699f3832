import { isWrite } from '../support/calls.ts';

/** Sees each call that reaches a service, and what the service answered. It asks Davit nothing. */
export class Witness {
  /** In order: the writes that the table and the cluster accepted, and what people did. */
  readonly history = [];
  /** All that must hold no secret, as `[where, text]`. */
  readonly texts: [string, string][] = [];
  /** Whether a workload has been written since this was last reset. */
  workloadsChanged = false;

  constructor(private readonly clock) {}

  async watch(worker, call, go) {
    const { service, action, detail } = call;
    if (service === 'table' && isWrite(call)) this.read(`the item ${detail.pk} ${detail.sk}`, detail);
    if (service === 'bus') this.read('a message', detail);
    const answer = await go();
    if (service === 'table' && action === 'putIf' && detail.sk === 'resource')
      this.note({ type: 'item', worker, key: detail.pk, resource: JSON.parse(detail.body) });
    if (service === 'cluster' && isWrite(call) && answer.code < 300) {
      const object = JSON.parse(answer.text);
      const unchanged =
        answer.code === 200 && detail.body.metadata?.resourceVersion === object.metadata.resourceVersion;
      const change = action === 'DELETE' ? 'delete' : answer.code === 201 ? 'create' : 'update';
      const key = detail.path.split('/').slice(-2).join('/');
      if (change === 'delete' || !unchanged) this.note({ type: 'object', worker, key, change, object });
      this.workloadsChanged ||= key.startsWith('deployments/');
    }
    return answer;
  }

  note(event: object) {
    this.history.push({ ...event, at: this.clock.now() });
  }

  read(where: string, value: unknown) {
    this.texts.push([where, typeof value === 'string' ? value : (JSON.stringify(value) ?? '')]);
  }
}
