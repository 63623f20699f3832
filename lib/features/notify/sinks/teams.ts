import { clip } from '../../../base/text.ts';
import type { Notice } from '../../../model/notify.ts';
import { factsOf } from './facts.ts';

/** A TextBlock and a FactSet read Markdown. A TextRun does not. */
function line(...runs: [text: string, style?: object][]): object {
  const inlines = runs.map(([text, style]) => ({ type: 'TextRun', text, ...style }));
  return { type: 'RichTextBlock', inlines, spacing: 'Small' };
}

const BOLD = { weight: 'Bolder' };

/** An Adaptive Card as a Workflows webhook takes it, within Teams' 28 KB even if every character has to be escaped. */
export function teamsCard(notice: Notice): object {
  const { title, message, approval } = notice;
  const content = {
    $schema: 'http://adaptivecards.io/schemas/adaptive-card.json',
    type: 'AdaptiveCard',
    version: '1.4',
    msteams: { width: 'Full' },
    body: [
      line([clip(title, 300), { ...BOLD, size: 'Medium' }]),
      line([clip(message, 2000)]),
      ...(approval ? [line(['To approve: ', BOLD], [clip(approval.command, 400), { fontType: 'Monospace' }])] : []),
      ...factsOf(notice).map(([label, value]) => line([`${label}: `, BOLD], [clip(value, 250)])),
    ],
  };
  return {
    type: 'message',
    attachments: [{ contentType: 'application/vnd.microsoft.card.adaptive', contentUrl: null, content }],
  };
}
