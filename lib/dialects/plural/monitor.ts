import * as z from 'zod';
import { DAY, HOUR, MINUTE, SECOND } from '../../base/clock.ts';
import { liquid } from '../../base/liquid/index.ts';
import { LogLabel, MAX_LOG_STEPS } from '../../model/analysis.ts';
import { nextTimeOf, withYear } from '../../model/crontab.ts';
import { AGGREGATES, ALERT_SEVERITIES, alertFacts, type MonitorSpec } from '../../model/monitor.ts';
import { folderOf } from '../../model/patterns.ts';
import type { Filed } from '../filed.ts';
import { Reconciliation, refused } from './common.ts';
import { parserOf } from './document.ts';
import { askerOf } from './documents.ts';
import { Reference } from './references.ts';
import { at, type PluralKind, type Resolver } from './resolver.ts';
import { clusterOf, parseService } from './service.ts';

const PROVIDER_ANNOTATION = 'davit.dev/provider';
const MAX_METRIC_STEPS = 1440;

const FOR_AI = refused('Davit has no AI agents');
const UNITS: Record<string, number> = { s: SECOND, m: MINUTE, h: HOUR, d: DAY };

const Span = z
  .string()
  .regex(/^0*[1-9]\d{0,5}[dhms]$/, 'must be a number with d, h, m or s, such as 5m')
  .transform((text) => Number.parseInt(text, 10) * (UNITS[text.slice(-1)] as number));

const SHORTCUTS: Record<string, string> = { '@midnight': '@daily', '@minutely': '* * * * *' };

const Crontab = z
  .string()
  .transform((text) => text.toLowerCase().replace(/^((?:\S+ ){4}\S+) \*$/, '$1'))
  // A sixth field is the year.
  .transform((text) => (text.split(' ').length === 6 ? withYear(text) : text))
  .transform((text) => (text.startsWith('@') && SHORTCUTS[text]) || text)
  .refine(
    (text) => nextTimeOf(text, 0),
    'must be a crontab of five fields and perhaps a year, or a shortcut from @minutely to @yearly',
  );

const source = {
  tool: refused(`Davit has no workbenches. Name a provider in the annotation ${PROVIDER_ANNOTATION}`),
  options: refused("they are for a workbench's Azure tool, and Davit has no workbenches"),
};

const Log = z
  .strictObject({
    ...source,
    query: z.string().trim().min(1).max(1000),
    bucketSize: Span,
    duration: Span.optional(),
    operator: z.enum(['OR', 'AND']).default('OR'),
    facets: z
      .array(z.strictObject({ key: LogLabel, value: z.string().max(1000) }))
      .max(20)
      .refine((all) => new Set(all.map(({ key }) => key)).size === all.length, 'must each have a key of their own')
      .default([]),
  })
  .refine(({ bucketSize, duration = bucketSize }) => duration >= bucketSize && duration <= bucketSize * MAX_LOG_STEPS, {
    path: ['duration'],
    error: `must be from 1 to ${MAX_LOG_STEPS} times the bucketSize`,
  });

const Metrics = z
  .strictObject({
    ...source,
    query: z.string().min(1).max(10_000),
    step: Span.default(MINUTE),
    duration: Span.optional(),
  })
  .refine(({ step, duration = step }) => duration >= step && duration <= step * MAX_METRIC_STEPS, {
    path: ['duration'],
    error: `must be from 1 to ${MAX_METRIC_STEPS} times the step`,
  });

const parse = parserOf(
  z
    .strictObject({
      name: z.string().max(255).optional(),
      serviceRef: Reference.pick({ name: true }).optional(),
      service: z
        .string()
        .regex(/^[^/]+\/[^/]+$/, 'must be CLUSTER/SERVICE')
        .optional(),
      ...{ workbenchRef: FOR_AI, prompt: FOR_AI, modes: FOR_AI },
      description: z.string().max(1000).optional(),
      alertTemplate: z.string().max(4000).optional(),
      severity: z.enum(ALERT_SEVERITIES),
      type: z.enum(['LOG', 'METRICS']),
      evaluationCron: Crontab,
      query: z.strictObject({ log: Log.optional(), metrics: Metrics.optional() }),
      threshold: z.strictObject({
        aggregate: z.enum(AGGREGATES),
        value: z.coerce
          .string()
          .regex(/^-?\d{1,30}(\.\d+)?$/, 'must be a number, such as "0.95"')
          .transform(Number),
      }),
      reconciliation: Reconciliation,
    })
    .refine(({ serviceRef, service }) => !serviceRef !== !service, 'needs exactly one of serviceRef and service')
    .refine(({ type, query: { log, metrics } }) => (type === 'LOG' ? log && !metrics : metrics && !log), {
      path: ['query'],
      error: 'must have only log for the type LOG, and only metrics for METRICS',
    }),
);

async function serviceOf(document: Filed, resolver: Resolver): Promise<Pick<MonitorSpec, 'service' | 'target'>> {
  const { serviceRef, service = '' } = parse(document).spec;
  if (!serviceRef) {
    const [handle = '', name = ''] = service.split('/');
    return { service: name, target: (await resolver.cluster({ handle }, at(document, 'spec', 'service'))).handle };
  }
  const ref = { ...serviceRef, namespace: askerOf(document).namespace };
  const found = await resolver.document('ServiceDeployment', ref, at(document, 'spec', 'serviceRef'));
  const { metadata, spec } = parseService(found);
  return { service: spec.name ?? metadata.name, target: (await clusterOf(found, spec, resolver)).handle };
}

function queryOf(document: Filed): Pick<MonitorSpec, 'query' | 'duration' | 'step'> {
  const { log, metrics } = parse(document).spec.query;
  if (!log) {
    const { query, step, duration = step } = metrics as z.infer<typeof Metrics>;
    return { query, step, duration };
  }
  const { operator, bucketSize: step, duration = step } = log;
  const facets = Object.fromEntries(log.facets.map(({ key, value }) => [key, value]));
  return { query: { texts: log.query.split(/\s+/), operator, facets }, step, duration };
}

export const MONITOR: PluralKind = {
  schema: parse.schema,
  check: parse,
  async declare(document, resolver): Promise<MonitorSpec> {
    const { file } = document;
    const { metadata, spec } = parse(document);
    const { name: title, description, alertTemplate, severity, threshold, evaluationCron: crontab } = spec;
    const declared = {
      ...{ repository: resolver.owner.id, file, path: folderOf(file), ...(await serviceOf(document, resolver)) },
      ...{ title, description, alertTemplate, severity, threshold, crontab, ...queryOf(document) },
      provider: metadata.annotations[PROVIDER_ANNOTATION],
    };
    // A fault in the template shows now, and not when the alert fires.
    const facts = alertFacts(metadata.name, declared, threshold.value);
    liquid(alertTemplate ?? '', facts, document.placeOf(['spec', 'alertTemplate']));
    return declared;
  },
};
