import { formatDuration } from '../../base/duration.ts';
import { isForeseen } from '../../base/errors.ts';
import { clip } from '../../base/text.ts';
import { scheduleAt } from '../../model/crontab.ts';
import type { Kind, Turn } from '../../model/kind.ts';
import { alertFacts, type Monitor } from '../../model/monitor.ts';
import { SYSTEM } from '../../model/resource.ts';
import { type DeliveryServices, type Setting, settingOf } from '../delivery/setting.ts';
import { tellFollowers } from '../notify/tell.ts';
import { applicationOf, measure } from './measure.ts';

/** Each change of state is saved in one write with its event, so an alert fires once and resolves once. */
export function monitorKind(services: DeliveryServices): Kind<Monitor> {
  return {
    async reconcile(turn) {
      const { resource: monitor } = turn;
      const { spec, status, labels } = monitor;
      const setting = await settingOf(services, monitor);
      // Routers choose a monitor's events as they do those of its application.
      turn.follow((lines) => {
        const followed = { ...monitor, name: spec.service, labels: { ...status.labels, ...labels } };
        return tellFollowers(services, followed, setting.repository ?? setting.target, lines);
      });
      if (monitor.deleted) {
        if (status.firingSince)
          turn.record({ type: 'ALERT_RESOLVED', actor: SYSTEM, message: 'Its monitor has been removed' });
        Object.assign(status, { firingSince: undefined, value: undefined, fault: undefined, cron: undefined });
        return { status };
      }
      const { due, schedule } = scheduleAt(status.cron, spec.crontab, services.clock.now());
      if (due) await evaluate(services, turn, setting);
      status.cron = schedule;
      return { status, wakeAt: schedule?.next };
    },
  };
}

async function evaluate(services: DeliveryServices, turn: Turn<Monitor>, setting: Setting): Promise<void> {
  const { resource: monitor } = turn;
  const { spec, status } = monitor;
  const now = services.clock.now();
  const record = (type: string, message: string): void => turn.record({ type, actor: SYSTEM, message: clip(message) });
  try {
    const application = await applicationOf(services, monitor, setting);
    status.labels = application.labels;
    const value = await measure(services, spec, application, setting);
    const firing = value > spec.threshold.value;
    const message = firing ? await alertText(monitor, value) : findingOf(monitor, value);
    if (firing !== !!status.firingSince) record(firing ? 'ALERT_FIRED' : 'ALERT_RESOLVED', message);
    else if (status.fault) record('MONITOR_RECOVERED', findingOf(monitor, value));
    const firingSince = firing ? (status.firingSince ?? now) : undefined;
    Object.assign(status, { evaluatedAt: now, value, fault: undefined, firingSince });
  } catch (error) {
    if (!isForeseen(error)) throw error;
    if (!status.fault)
      record('MONITOR_UNKNOWN', `${error.message}${status.firingSince ? '. Its alert still fires' : ''}`);
    Object.assign(status, { evaluatedAt: now, value: undefined, fault: clip(error.message) });
  }
}

function findingOf({ spec: { threshold, duration } }: Monitor, value: number): string {
  const found = `The ${threshold.aggregate} of the last ${formatDuration(duration)} is ${Number(value.toPrecision(6))}`;
  return `${found}, which is ${value > threshold.value ? '' : 'not '}above ${threshold.value}`;
}

/** A template that fails for some value must not keep the alert from firing. */
async function alertText(monitor: Monitor, value: number): Promise<string> {
  const { severity, title, description, alertTemplate, file } = monitor.spec;
  const lead = [title, description].flatMap((text) => (text ? `${text.replace(/\.$/, '')}. ` : [])).join('');
  const plain = `[${severity}] ${lead}${findingOf(monitor, value)}`;
  if (!alertTemplate) return plain;
  const { liquid } = await import('../../base/liquid/index.ts');
  try {
    return `[${severity}] ${liquid(alertTemplate, alertFacts(monitor.name, monitor.spec, value), { file }).trim()}`;
  } catch (error) {
    if (!isForeseen(error)) throw error;
    return `${plain}. Its alertTemplate failed: ${error.message}`;
  }
}
