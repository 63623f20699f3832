import * as z from 'zod';
import { InvalidInput } from '../../../base/errors.ts';
import { parseIfJson } from '../../../base/json.ts';
import { clip } from '../../../base/text.ts';
import { MentionId, type Notice, type SinkSpec, slackId } from '../../../model/notify.ts';
import type { Mention } from '../../../model/notify-events.ts';
import type { NotifyServices } from '../services.ts';
import { factsOf } from './facts.ts';
import { postJson } from './post.ts';

const POST_MESSAGE = 'https://slack.com/api/chat.postMessage';
const MAX_MENTIONS = 30;
const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };

/** Slack counts the escaped text against its limits. */
function escaped(text: string, length: number): string {
  return clip(
    text.replace(/[&<>]/g, (sign) => ENTITIES[sign] as string),
    length,
  ).replace(/&\w*…$/, '…');
}

/** Slack finds no links, mentions or markup in plain text. */
function plain(text: string, length: number): object {
  return { type: 'plain_text', text: escaped(text, length) || '-', emoji: false };
}

/** An application's file names these, so nothing but an id gets into the markup. */
function tagsOf(mentions: Pick<Partial<Mention>, 'users' | 'groups'>[]): string {
  const ids = (names: string[] = []): string[] =>
    names.map(slackId).filter((id) => MentionId.safeParse(id).success && !/^(channel|here|everyone)$/i.test(id));
  const tags = mentions.flatMap(({ users, groups }) => [
    ...ids(users).map((id) => `<@${id}>`),
    ...ids(groups).map((id) => `<!subteam^${id}>`),
  ]);
  return [...new Set(tags)].slice(0, MAX_MENTIONS).join(' ');
}

export function slackMessage(notice: Notice, mentions: Parameters<typeof tagsOf>[0]): object {
  const { title, message, approval } = notice;
  const tags = tagsOf(mentions);
  const markup = (text: string): object => ({ type: 'section', text: { type: 'mrkdwn', text, verbatim: true } });
  return {
    // Shown only where blocks are not, as on a lock screen.
    text: `${tags} ${escaped(title, 500)}`.trim(),
    parse: 'none',
    unfurl_links: false,
    blocks: [
      { type: 'header', text: plain(title, 150) },
      { type: 'section', text: plain(message, 3000) },
      ...(approval ? [markup(`To approve:\n\`\`\`${escaped(approval.command, 2900)}\`\`\``)] : []),
      ...(tags ? [markup(tags)] : []),
      { type: 'context', elements: factsOf(notice).map((fact) => plain(fact.join(': '), 500)) },
    ],
  };
}

export async function toSlack(
  services: NotifyServices,
  slack: NonNullable<SinkSpec['slack']>,
  notice: Notice,
  mentions: Mention[],
): Promise<void> {
  const { url = POST_MESSAGE, token, channel } = slack;
  const body = JSON.stringify({ channel, ...slackMessage(notice, [slack, ...mentions]) });
  if (!token) return void (await postJson(services, url, body));
  const headers: [string, string][] = [['authorization', `Bearer ${await services.secrets.read(token)}`]];
  // The Web API answers 200 whatever happens.
  const text = await postJson(services, url, body, { headers, maxBytes: 2 ** 20 });
  const answer = ApiAnswer.safeParse(parseIfJson(text)).data;
  if (!answer?.ok) throw new InvalidInput(`Slack refused the message (${answer?.error ?? 'with no known cause'})`);
}

const ApiAnswer = z.object({
  ok: z.boolean(),
  error: z
    .string()
    .regex(/^[a-z_]{1,60}$/)
    .optional(),
});
