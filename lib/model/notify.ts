import * as z from 'zod';
import { HttpUrl } from '../base/http.ts';
import { isRegex } from '../base/regex.ts';
import type { ApplicationSpec, Commit } from './application.ts';
import type { Position } from './kind.ts';
import { Labels, Name } from './names.ts';
import { EVENT_TYPES, type EventType, GROUP_NAMES, PLURAL_EVENT_NAMES } from './notify-events.ts';
import type { Resource } from './resource.ts';
import { SecretRef } from './secret.ts';

/** Whoever has a sink's URL can post to it, so it is a secret however it is written. */
export const SinkUrl = z.union([HttpUrl.max(4000), SecretRef], {
  error: 'must be an http or https URL, or a reference to a secret such as {env: NAME}',
});

export const Priority = z.enum(['LOW', 'MEDIUM', 'HIGH']);
export type Priority = z.infer<typeof Priority>;

export const MentionId = z.string().regex(/^[\w.-]{1,80}$/, 'must be a Slack id, such as U024BE7LH');

/** PipeCD also takes an id as `@ID` or `<!subteam^ID>`. */
export function slackId(written: string): string {
  return written.replace(/^@|^<!subteam\^(.*)>$/, '$1');
}

const Slack = z
  .strictObject({
    url: SinkUrl.optional(),
    token: SecretRef.optional(),
    channel: z.string().min(1).max(100).optional(),
    users: z.array(MentionId).max(50).optional(),
    groups: z.array(MentionId).max(50).optional(),
  })
  .refine(({ token, channel }) => !token === !channel, 'needs both token and channel, or neither')
  .refine(({ url, token }) => url || token, 'needs a url, or a token and a channel');

const RESERVED_HEADER = /^(content-.*|webhook-(id|timestamp|signature)|host|connection|transfer-encoding)$/i;

const Webhook = z.strictObject({
  url: SinkUrl,
  secret: z.union([SecretRef, z.array(SecretRef).min(1).max(5)]).optional(),
  signatureKey: z
    .string()
    .regex(/^[\w-]{1,100}$/, 'must be the name of an HTTP header')
    .refine((name) => !RESERVED_HEADER.test(name), 'must not be a header that Davit sets itself')
    .optional(),
  signatureValue: SecretRef.optional(),
});

const TopicArn = z
  .string()
  .regex(/^arn:[\w-]+:sns:[a-z0-9-]+:\d{12}:[\w-]{1,256}(\.fifo)?$/, 'must be the ARN of an SNS topic');

export const SinkDocumentSpec = z
  .strictObject({
    slack: Slack.optional(),
    teams: z.strictObject({ url: SinkUrl }).optional(),
    webhook: Webhook.refine(
      ({ signatureKey, signatureValue }) => !signatureKey || signatureValue,
      'takes a signatureKey only with a signatureValue',
    ).optional(),
    sns: z.strictObject({ topicArn: TopicArn }).optional(),
    inApp: z
      .strictObject({
        priority: Priority.default('MEDIUM'),
        users: z.array(z.string().min(1).max(320)).min(1).max(200).optional(),
        groups: z.array(z.string().min(1).max(320)).min(1).max(200).optional(),
      })
      .optional(),
  })
  .refine((spec) => Object.keys(spec).length === 1, 'needs exactly one of slack, teams, webhook, sns and inApp');
export type SinkDocumentSpec = z.infer<typeof SinkDocumentSpec>;

/** Where a URL is: in the operator's secret store or, if it was written out, in the bucket under this name. */
export type UrlRef = SecretRef | { stored: string };

type WithUrlRef<Settings> = { [Key in keyof Settings]: Key extends 'url' ? UrlRef : Settings[Key] };

export type SinkSpec = { [Type in keyof SinkDocumentSpec]: WithUrlRef<NonNullable<SinkDocumentSpec[Type]>> };
export type Sink = Resource<SinkSpec, Record<string, never>>;

export const FilterRegex = z.string().min(1).max(1000).refine(isRegex, 'must be a regular expression in RE2 syntax');

const Names = z.array(z.string().min(1).max(256)).max(1000).optional();
const Events = z.array(z.enum([...EVENT_TYPES, ...PLURAL_EVENT_NAMES])).optional();
const Groups = z.array(z.enum(GROUP_NAMES)).optional();

export const RouterSpec = z.strictObject({
  sinks: z.array(Name).min(1).max(20),
  events: Events,
  ignoreEvents: Events,
  groups: Groups,
  ignoreGroups: Groups,
  apps: Names,
  ignoreApps: Names,
  labels: Labels.optional(),
  ignoreLabels: Labels.optional(),
  repositories: z.array(Name).max(1000).optional(),
  targets: z.array(Name).max(1000).optional(),
  /** An event must pass every part of one of them. */
  filters: z
    .array(
      z.strictObject({
        regex: FilterRegex.optional(),
        app: z.string().min(1).optional(),
        target: Name.optional(),
        pipeline: z.string().min(1).optional(),
      }),
    )
    .max(100)
    .optional(),
});
export type RouterSpec = z.infer<typeof RouterSpec>;
export type Router = Resource<RouterSpec, { posted?: string | undefined; missing?: string[] }>;

/** What events are about: an application, or a resource that stands for several, as a fleet does. */
export type Followed = Resource<Pick<ApplicationSpec, 'repository' | 'path' | 'target' | 'desired'>>;

/** Sends the events of one application to one sink or, with none, to its git host as commit statuses. */
export type Follower = Resource<
  {
    /** Of what it follows, unless that is an Application. */
    kind?: string | undefined;
    application: string;
    sink?: string | undefined;
    /** Where in the application's journal its events are. Those up to the cursor have been dealt with. */
    marks: Position[];
  },
  { cursor?: Position; retry?: { attempts: number; at: number; fault: string } | undefined }
>;

/** What is said about one event. It is the body of a webhook and of an SNS message, so fields are only ever added. */
export interface Notice {
  /** The same for every attempt to send one event. */
  id: string;
  /** `TEST` is from `davit doctor --send`. */
  type: EventType | 'TEST';
  time: string;
  title: string;
  message: string;
  actor: string;
  url: string;
  application: {
    /** Present if the event is about a resource of another kind. */
    kind?: string | undefined;
    id: string;
    name: string;
    repository: string;
    path: string;
    target?: string | undefined;
    labels: Labels;
  };
  deployment?: { id: string; commit?: Commit | undefined; stage?: string | undefined } | undefined;
  approval?: { digest: string; command: string; approvers?: string[] | undefined } | undefined;
}

/** A notice as an in-app sink keeps it. */
export interface InboxEntry {
  notice: Notice;
  sink: string;
  priority: Priority;
  /** Everyone who may read what it is about, if both are absent. */
  users?: string[] | undefined;
  groups?: string[] | undefined;
}

export interface TopicMessage {
  topicArn: string;
  subject: string;
  body: string;
  attributes: Record<string, string>;
  /** For a FIFO topic. */
  group: string;
  id: string;
}

/** Throws `InvalidInput` or `Unavailable`. */
export type Publish = (message: TopicMessage) => Promise<void>;
