import { cpus, totalmem } from 'node:os';

export const time = (ms) => (ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(2)} s`);
const megabytes = (size) => `${Math.round(size)} MB`;

const HEADINGS = ['Row', 'Davit', 'Argo CD', 'Floor', 'Ratio', 'Goal', 'Says done', 'CPU seconds', 'API requests'];

function comparison({ davit, argo, floor }, key, format, goal = undefined) {
  const ratio = davit && argo && argo[key] / davit[key];
  return [
    ...[davit, argo, floor].map((result) => (result ? format(result[key]) : '')),
    // Rounded down, so that a miss never reads as the goal.
    ratio ? `${(Math.floor(ratio * 10) / 10).toFixed(1)}×` : '',
    goal ? `${goal}×${ratio ? `, ${ratio >= goal ? 'met' : 'missed'}` : ''}` : '',
  ];
}

/** The lines of a Markdown table. */
export function table(headings, rows) {
  const widths = headings.map((_, column) => Math.max(...[headings, ...rows].map((row) => row[column]?.length ?? 0)));
  const line = (row) => `| ${widths.map((width, column) => (row[column] ?? '').padEnd(width)).join(' | ')} |`;
  return [headings, widths.map((width) => '-'.repeat(width)), ...rows].map(line);
}

/** A Markdown table of `[row, results by contestant]` pairs. */
export function report(results, seed) {
  const times = results.map(([{ title, goal }, result]) => {
    const both = (key, format) =>
      [result.davit, result.argo].map((each) => (each ? format(each[key]) : '-')).join(' / ');
    const beside = [both('done', time), both('cpu', (seconds) => seconds.toFixed(2)), both('requests', Math.round)];
    return [title, ...comparison(result, 'applied', time, goal), ...beside];
  });
  const sizes = results.flatMap(([{ memory }, { davit, argo }]) =>
    memory
      ? [
          [`${memory.title} (RSS)`, ...comparison({ davit, argo }, 'rss', megabytes, memory.goal)],
          [`${memory.title} (PSS)`, ...comparison({ davit, argo }, 'pss', megabytes)],
        ]
      : [],
  );
  const distant = results.flatMap(([{ title }, { delayed, cold }]) =>
    delayed || cold ? [[title, ...[delayed, cold].map((result) => (result ? time(result.applied) : ''))]] : [],
  );
  return [
    ...table(HEADINGS, [...times, ...sizes]),
    '',
    'The last three columns are Davit / Argo CD, for one push.',
    ...(distant.length > 0 ? ['', ...table(['Row', '10 ms for each AWS call', 'And cold caches'], distant)] : []),
    '',
    `Seed ${seed}`,
    `${cpus().length} cores (${cpus()[0].model}), ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}`,
  ].join('\n');
}
