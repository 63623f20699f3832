import { Button } from '@mantine/core';
import { ChartColumn, X } from 'lucide-react';
import { Link } from 'react-router';
import type { InsightsView } from '../../../../lib/api/routes/insights.ts';
import { pagePath } from '../../../../lib/base/pages.ts';
import { useAnswer } from '../../api/hooks.ts';
import { useParam } from '../../api/use-param.ts';
import { useQueryParams } from '../../api/use-query-params.ts';
import { DataTable } from '../../components/data-table.tsx';
import { ChoiceFilter, Filters, ProjectFilter, ResourceFilter } from '../../components/filters.tsx';
import { Notice } from '../../components/notice.tsx';
import { Page } from '../../components/page.tsx';
import { Panel } from '../../components/panel.tsx';
import { Empty, Loaded } from '../../components/states.tsx';
import css from './insights.module.css';
import { MeasureCard } from './measure-card.tsx';
import { duration, MEASURES, percent } from './measures.ts';

const PERIODS = ['7', '30', '90', '365'].map((days) => ({ value: days, label: `Last ${days} days` }));

export function InsightsPage() {
  const { days = '30', ...filters } = useQueryParams('days', 'project', 'target', 'repository', 'application');
  const query = useAnswer('GET /v1/insights', { query: { days: Number(days), ...filters } });
  return (
    <Page title="Insights">
      <Filters>
        <ChoiceFilter name="days" label="Period" options={PERIODS} fallback="30" />
        <ProjectFilter />
        <ResourceFilter kind="Target" />
        <ResourceFilter kind="Repository" />
        <ChosenApplication />
      </Filters>
      <Loaded query={query}>{(insights) => <Figures insights={insights} />}</Loaded>
    </Page>
  );
}

function ChosenApplication() {
  const [app, choose] = useParam('application');
  const { data } = useAnswer('GET /v1/applications/{app}', { app }, { enabled: !!app });
  if (!app) return null;
  return (
    <Button size="sm" variant="default" rightSection={<X size={14} aria-label="Clear" />} onClick={() => choose(null)}>
      Only {data?.name ?? app}
    </Button>
  );
}

function Figures({ insights }: { insights: InsightsView }) {
  if (insights.deployments === 0)
    return (
      <Panel>
        <Empty icon={ChartColumn} title="No change was deployed in this period">
          <p>Choose a longer one, or fewer filters. Rollbacks and self-heals do not count.</p>
        </Empty>
      </Panel>
    );
  return (
    <>
      {insights.shortened && (
        <Notice tone="warn" title={`These figures start at ${insights.since.slice(0, 10)}`}>
          There are too many deployments for a longer period. One project, target or repository goes back further.
        </Notice>
      )}
      <div className={css.measures}>
        {MEASURES.map((measure) => (
          <MeasureCard key={measure.title} measure={measure} insights={insights} />
        ))}
      </div>
      {insights.mostFailing.length > 0 && <MostFailing applications={insights.mostFailing} />}
    </>
  );
}

function MostFailing({ applications }: { applications: InsightsView['mostFailing'] }) {
  const [, choose] = useParam('application');
  return (
    <Panel title="Most failures" flush>
      <DataTable
        label="Most failures"
        items={applications}
        keyOf={({ id }) => id}
        columns={{
          Application: ({ id, name }) => <Link to={pagePath.application(id)}>{name}</Link>,
          Target: ({ target }) => target,
          Failures: ({ failures, deployments }) => `${failures} of ${deployments}`,
          'Failure rate': ({ failureRate }) => percent(failureRate ?? 0),
          'Time to restore': ({ restoreTimeSeconds }) =>
            restoreTimeSeconds === null ? 'Not restored' : duration(restoreTimeSeconds),
        }}
        actions={({ id }) => (
          <Button variant="default" onClick={() => choose(id)}>
            Only this
          </Button>
        )}
      />
    </Panel>
  );
}
