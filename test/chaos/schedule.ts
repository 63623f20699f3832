/** What can go wrong at a call. Some kinds take an amount. */
export const KINDS = {
  'kill-before': 'The worker dies, and the call is not made',
  'kill-after': 'The call is made, and the worker dies',
  freeze: 'The worker stands still for this many seconds, and then makes the call',
  overlap: 'The same, until its lease has run out and other workers are about to make this many writes',
  throttle: 'This many calls to the service are refused as too many',
  error: 'This many calls to the service get a 5xx answer',
  timeout: 'This many calls to the service get no answer, and do nothing',
  lost: 'The call is made, but its answer is lost',
  resend: 'The call is made, and made again after others have had their turn, as by a client that got no answer',
  drop: 'The message is lost',
  repeat: 'The message is delivered twice at once, or the job gets two runners',
  delay: 'The message comes this many seconds late',
  reorder: 'The message comes after all that are under way, and all that they lead to',
};

/** `place` is as `placeOf` gives it, and `nth` counts the calls there from 1. */
export interface Fault {
  kind: keyof typeof KINDS;
  place: string;
  nth: number;
  amount?: number;
}

export interface Schedule {
  scenario: string;
  faults: Fault[];
}

/** Such as `sync,freeze=45@stage:cluster:PATCH:configmaps/settings:1`, which a shell takes as one word. */
export function formatSchedule({ scenario, faults }: Schedule) {
  const format = ({ kind, amount, place, nth }: Fault) =>
    `${kind}${amount === undefined ? '' : `=${amount}`}@${place}:${nth}`;
  return [scenario, ...faults.map(format)].join(',');
}

export function parseSchedule(text: string): Schedule {
  const [scenario, ...faults] = text.split(',');
  const parse = (fault: string) => {
    const [, kind, amount, place, nth] = /^([a-z-]+)(?:=(\d+))?@(.+):(\d+)$/.exec(fault) ?? [];
    if (!Object.hasOwn(KINDS, kind))
      throw new Error(`"${fault}" is not KIND[=AMOUNT]@PLACE:NTH, with one of ${Object.keys(KINDS).join(', ')}`);
    return { kind, place, nth: Number(nth), ...(amount && { amount: Number(amount) }) };
  };
  return { scenario, faults: faults.map(parse) };
}

/** Names a call by its function, service, action and subject, with nothing that differs from one run to the next. */
export function placeOf(caller: string, { service, action, detail }) {
  const subjects = {
    table: () => detail.pk?.split('/')[0] ?? 'index',
    bus: () => detail.hint.kind,
    bucket: () => /^(notes\/)?\w+/.exec(detail)[0],
    cluster: () => detail.path.replace(/^.*\/namespaces\/[^/]+\/|^\//, ''),
  };
  return [caller, service, detail?.query?.dryRun ? 'try' : action, subjects[service]?.() ?? detail].join(':');
}
