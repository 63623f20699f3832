const READS = ['get', 'query', 'scan', 'GET'];

/** Whether a call that the fault hook sees changes anything. */
export const isWrite = ({ action, detail }) => !READS.includes(action) && !detail?.query?.dryRun;

/** A dead worker's code runs on, but none of its calls is made. The cluster's client would retry a lost connection. */
export function answerTheDead({ service }) {
  if (service === 'cluster') return { code: 401, text: 'died' };
  throw new Error('died');
}
