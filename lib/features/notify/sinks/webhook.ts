import { webhookHeaders } from '../../../base/standard-webhooks.ts';
import type { Notice, SinkSpec } from '../../../model/notify.ts';
import type { NotifyServices } from '../services.ts';
import { postJson } from './post.ts';

export async function toWebhook(
  services: NotifyServices,
  { url, secret = [], signatureKey = 'PipeCD-Signature', signatureValue }: NonNullable<SinkSpec['webhook']>,
  notice: Notice,
): Promise<void> {
  const { secrets, clock } = services;
  const body = JSON.stringify(notice);
  const keys = await Promise.all([secret].flat().map((ref) => secrets.read(ref)));
  const headers = webhookHeaders(keys, notice.id, clock.now(), body);
  if (signatureValue) headers.push([signatureKey, await secrets.read(signatureValue)]);
  await postJson(services, url, body, { headers });
}
