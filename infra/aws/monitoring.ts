import { Stack } from 'aws-cdk-lib';
import type { HttpApi } from 'aws-cdk-lib/aws-apigatewayv2';
import * as cloudwatch from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import * as iam from 'aws-cdk-lib/aws-iam';
import type * as lambda from 'aws-cdk-lib/aws-lambda';
import * as sns from 'aws-cdk-lib/aws-sns';
import { EmailSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import type * as sqs from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import type { METRICS } from '../../lib/base/log.ts';
import type { Options } from './options.ts';
import { METRIC_DIMENSION, METRIC_NAMESPACE, VARIABLES } from './runtime/environment.ts';

interface Watched {
  functions: Record<string, lambda.Function>;
  queues: Record<string, sqs.Queue>;
  dead: sqs.Queue;
  api: HttpApi;
}

const STALLED_SECONDS = 600;

/** Adds what the options ask for, and returns the alarms' topic. Every metric here has periods of five minutes. */
export function monitor(scope: Construct, watched: Watched, options: Options['monitoring']): sns.ITopic | undefined {
  if (!options.alarms && !options.dashboard) return undefined;
  const parent = new Construct(scope, 'Monitoring');
  for (const each of Object.values(watched.functions)) each.addEnvironment(VARIABLES.metrics, installationOf(parent));
  if (options.dashboard) createDashboard(parent, watched);
  if (!options.alarms) return undefined;
  const topic = createTopic(parent);
  if (options.email) topic.addSubscription(new EmailSubscription(options.email));
  createAlarms(parent, watched, topic);
  return topic;
}

const installationOf = (scope: Construct) => Stack.of(scope).stackName;

function ownMetric(scope: Construct, metricName: keyof typeof METRICS, statistic: string): cloudwatch.Metric {
  const dimensionsMap = { [METRIC_DIMENSION]: installationOf(scope) };
  return new cloudwatch.Metric({ namespace: METRIC_NAMESPACE, metricName, dimensionsMap, statistic });
}

/** One metric for each part, labelled with the part's name. */
function ofEach<Part>(parts: Record<string, Part>, metricOf: (part: Part) => cloudwatch.Metric): cloudwatch.Metric[] {
  return Object.entries(parts).map(([label, part]) => metricOf(part).with({ label }));
}

const deadLetters = ({ dead }: Watched) => dead.metricApproximateNumberOfMessagesVisible();

function sum(metrics: cloudwatch.Metric[]): cloudwatch.MathExpression {
  const usingMetrics = Object.fromEntries(metrics.map((metric) => [metric.label, metric]));
  return new cloudwatch.MathExpression({ expression: `SUM([${Object.keys(usingMetrics)}])`, usingMetrics });
}

function createTopic(scope: Construct): sns.Topic {
  // CloudWatch cannot publish under SNS's own key, and an alarm's message holds nothing secret.
  const topic = new sns.Topic(scope, 'Topic', { enforceSSL: true });
  // A policy replaces the default one, which would have let the account's alarms in.
  topic.addToResourcePolicy(
    new iam.PolicyStatement({
      principals: [new iam.ServicePrincipal('cloudwatch.amazonaws.com')],
      actions: ['sns:Publish'],
      resources: [topic.topicArn],
      conditions: { StringEquals: { 'aws:SourceAccount': Stack.of(scope).account } },
    }),
  );
  return topic;
}

function createAlarms(scope: Construct, watched: Watched, topic: sns.ITopic): void {
  // A single fault is retried, and wakes nobody.
  const repeatedly = { evaluationPeriods: 3, datapointsToAlarm: 2 };
  // Each metric is billed. A crash of `tick` shows as stalled work, and one of `configure` fails the deployment.
  const { tick, configure, ...others } = watched.functions;
  const alarms = {
    DeadLetters: {
      alarmDescription: "A message failed at each try. Its function's log has the cause; then run RedriveCommand.",
      metric: deadLetters(watched),
      evaluationPeriods: 1,
    },
    StalledWork: {
      alarmDescription: 'Work has been due for ten minutes, or tick is not running. Look for throttles and crashes.',
      metric: ownMetric(scope, 'OverdueSeconds', 'Minimum'),
      threshold: STALLED_SECONDS,
      evaluationPeriods: 2,
      treatMissingData: cloudwatch.TreatMissingData.BREACHING,
    },
    Errors: {
      alarmDescription: 'Functions keep logging errors. Search their logs for the level "error".',
      metric: ownMetric(scope, 'Errors', 'Sum'),
      ...repeatedly,
    },
    Crashes: {
      alarmDescription: 'Functions keep failing, or running out of time or memory.',
      metric: sum(ofEach(others, (each) => each.metricErrors())),
      ...repeatedly,
    },
  };
  for (const [id, props] of Object.entries(alarms)) {
    const defaults = { threshold: 1, treatMissingData: cloudwatch.TreatMissingData.NOT_BREACHING };
    const alarm = new cloudwatch.Alarm(scope, id, { ...defaults, ...props });
    alarm.addAlarmAction(new SnsAction(topic));
    alarm.addOkAction(new SnsAction(topic));
  }
}

/** It shows at most fifty metrics, past which a dashboard does not count as one of an account's free three. */
function createDashboard(scope: Construct, watched: Watched): void {
  const { functions, queues, api } = watched;
  const graphs = {
    Deployments: [ownMetric(scope, 'DeploymentsSucceeded', 'Sum'), ownMetric(scope, 'DeploymentsFailed', 'Sum')],
    'Seconds by which work is late': [ownMetric(scope, 'OverdueSeconds', 'Maximum')],
    'Errors logged': [ownMetric(scope, 'Errors', 'Sum')],
    Requests: [api.metricCount({ statistic: 'Sum' }), api.metricClientError(), api.metricServerError()],
    'Seconds that the oldest message has waited': ofEach(queues, (each) => each.metricApproximateAgeOfOldestMessage()),
    'Dead letters': [deadLetters(watched)],
    Invocations: ofEach(functions, (each) => each.metricInvocations()),
    'Milliseconds for an invocation': ofEach(functions, (each) => each.metricDuration()),
    Crashes: ofEach(functions, (each) => each.metricErrors()),
    Throttles: ofEach(functions, (each) => each.metricThrottles()),
  };
  const widgets = Object.entries(graphs).map(([title, left]) => new cloudwatch.GraphWidget({ title, left, width: 8 }));
  new cloudwatch.Dashboard(scope, 'Dashboard', { widgets: [widgets] });
}
