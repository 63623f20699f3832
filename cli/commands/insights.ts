import { formatDuration } from '../../lib/base/duration.ts';
import { connect } from '../connect.ts';
import { aligned, type Output, show } from '../output.ts';

type Filters = { days: number } & Partial<Record<'project' | 'target' | 'repository', string>>;

const lengthOf = (seconds: number | null): string => (seconds === null ? 'none' : formatDuration(seconds * 1000));

export async function insights(
  application: string | undefined,
  { output, ...filters }: Output & Filters,
): Promise<void> {
  const client = connect();
  const id = application && (await client.call('GET /v1/applications/{app}', { app: application })).id;
  const answer = await client.call('GET /v1/insights', { query: { ...filters, application: id } });
  show({ output }, answer, ({ since, deployments, deploymentsPerDay, failures, failureRate, mostFailing, ...times }) =>
    aligned([
      ['Since', answer.shortened ? `${since} (there are too many deployments to go further back)` : since.slice(0, 10)],
      ['Deployments', `${deployments} (${deploymentsPerDay.toFixed(1)} a day)`],
      ['Failures', `${failures}${failureRate === null ? '' : ` (${Math.round(failureRate * 100)}%)`}`],
      ['Median lead time', lengthOf(times.leadTimeSeconds)],
      ['Median time to restore', lengthOf(times.restoreTimeSeconds)],
      ...mostFailing.map((each, index) => [
        index === 0 ? 'Fails most' : '',
        `${each.name} on ${each.target}: ${each.failures} of ${each.deployments}`,
      ]),
    ]),
  );
}
