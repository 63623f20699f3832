import type { TerraformSettings } from '../../model/terraform.ts';

/** What decides a plan's content. A saved plan cannot be changed by these, so they go to the plan wherever they are listed. */
const WITH_VALUE = ['var', 'var-file', 'target', 'target-file', 'exclude', 'exclude-file', 'replace'];
const SHAPING = [...WITH_VALUE, 'destroy', 'refresh', 'refresh-only'];

const nameOf = (flag: string): string => /^--?([\w-]+)/.exec(flag)?.[1] ?? '';

/** Joins each such flag to a value that is written after it. */
function joined(flags: string[]): string[] {
  const rest = [...flags];
  const whole: string[] = [];
  for (let flag = rest.shift(); flag !== undefined; flag = rest.shift()) {
    whole.push(WITH_VALUE.includes(nameOf(flag)) && !flag.includes('=') ? `${flag}=${rest.shift() ?? ''}` : flag);
  }
  return whole.filter((flag) => nameOf(flag) !== 'auto-approve');
}

export function flagsOf({
  vars,
  varFiles,
  commandFlags,
}: TerraformSettings): Record<'init' | 'plan' | 'apply' | 'variables', string[]> {
  const [shared = [], init = [], plan = [], apply = []] = (['shared', 'init', 'plan', 'apply'] as const).map(
    (command) => joined(commandFlags[command]),
  );
  const shapes = (flag: string): boolean => SHAPING.includes(nameOf(flag));
  const plain = (flags: string[]): string[] => flags.filter((flag) => !shapes(flag));
  const shaping = [
    ...vars.map((each) => `-var=${each}`),
    ...varFiles.map((each) => `-var-file=${each}`),
    ...[...shared, ...init, ...plan, ...apply].filter(shapes),
  ];
  return {
    init: plain([...shared, ...init]),
    plan: [...plain([...shared, ...plan]), ...shaping],
    apply: plain([...shared, ...apply]),
    variables: shaping.filter((flag) => nameOf(flag).startsWith('var')),
  };
}
