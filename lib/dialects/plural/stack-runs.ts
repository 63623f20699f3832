import { posix } from 'node:path';
import * as z from 'zod';
import { InvalidInput } from '../../base/errors.ts';
import { toJson } from '../../base/json.ts';
import { type CustomRun, PLACEHOLDER, variableOf } from '../../model/custom-run.ts';
import type { Input } from '../../model/inputs.ts';
import { Name } from '../../model/names.ts';
import type { Program } from '../../model/stack.ts';
import type { Filed } from '../filed.ts';
import { Reconciliation, refused } from './common.ts';
import { parserOf } from './document.ts';
import { checkInputs, inputOf, Validation, WrittenInput } from './inputs.ts';
import { Reference } from './references.ts';
import { at, faultAt, type PluralKind, type Resolver } from './resolver.ts';
import { InnerPath, list, PROGRAM } from './stack-schema.ts';

/** They are kept in the stack's item. */
const MAX_RUNS_LENGTH = 50_000;

const Field = WrittenInput.extend({
  validation: Validation.extend({
    uniqBy: refused("Davit has none of Plural's lists to compare a value with"),
  }).optional(),
}).transform(inputOf);

/** Each reads a script from the argument after such an option, wherever in a command it is called. */
const SCRIPT_OPTIONS: [program: RegExp, option: RegExp][] = [
  [/^((a|ba|da|k|z|fi|c|tc)?sh|python[\d.]*)$/, /^-[a-zA-Z]*c[a-zA-Z]*$/],
  [/^(node|perl|ruby)$/, /^(-[a-zA-Z]*[epE]|--eval|--print)$/],
];

/** The arguments that an interpreter would read as code, by index. */
function scriptsIn({ cmd, args }: Program): number[] {
  const words = [cmd, ...args];
  return SCRIPT_OPTIONS.flatMap(([program, option]) => {
    const called = words.findIndex((word) => program.test(posix.basename(word)));
    const flag = called < 0 ? -1 : words.findIndex((word, index) => index > called && option.test(word));
    // The script is the first word after it that is no option, and no option's value.
    const script = words.findIndex(
      (word, index) => index > flag && !/^[-+]/.test(word) && !/^[-+]\w*o$/i.test(words[index - 1] as string),
    );
    return flag < 0 ? [] : script - 1;
  });
}

function argumentFault(arg: string, isScript: boolean, inputs: Input[]): string | undefined {
  if (/\{\{[\s-]*context\b|\{%/.test(arg.replace(PLACEHOLDER, '')))
    return 'may use an input only as {{ context.NAME }}';
  for (const [, name = ''] of arg.matchAll(PLACEHOLDER)) {
    const input = inputs.find((each) => each.name === name);
    if (!input) return `uses ${name}, which is not in spec.configuration`;
    const instead = `read it from the variable ${variableOf(name)}`;
    if (input.type === 'PASSWORD') return `would put the password ${name} on a command line: ${instead}`;
    if (isScript) return `would run ${name} as code: ${instead}`;
  }
  return undefined;
}

const RunSpec = z
  .strictObject({
    name: Name.optional(),
    stackRef: Reference.optional(),
    documentation: z.string().optional(),
    commands: z
      .array(z.strictObject({ ...PROGRAM, dir: InnerPath.optional(), approve: z.boolean().default(false) }))
      .min(1)
      .max(100),
    configuration: list(Field).superRefine(checkInputs),
    reconciliation: Reconciliation,
  })
  .superRefine(({ commands, configuration: inputs }, context) => {
    const refuse = (message: string, ...path: PropertyKey[]): void =>
      context.addIssue({ code: 'custom', path, message });
    for (const [index, command] of commands.entries()) {
      for (const field of ['cmd', 'dir'] as const)
        if (command[field]?.includes('{{')) refuse('cannot use an input', 'commands', index, field);
      const scripts = scriptsIn(command);
      for (const [place, arg] of command.args.entries()) {
        const fault = argumentFault(arg, scripts.includes(place), inputs);
        if (fault) refuse(fault, 'commands', index, 'args', place);
      }
    }
  });

const parseRun = parserOf(RunSpec);

export const CUSTOM_STACK_RUN: PluralKind = { schema: parseRun.schema, check: parseRun };

/** The runs beside a stack that name it, or name none. One that is faulty says so itself, and spoils no stack. */
export async function customRunsOf(
  stack: Filed,
  approval: boolean,
  resolver: Resolver,
): Promise<CustomRun[] | undefined> {
  const runs = new Map<string, CustomRun>();
  for (const document of await resolver.documents('CustomStackRun')) {
    const { metadata, spec } = parsed(document) ?? {};
    if (!metadata || !spec) continue;
    const { name = metadata.name, stackRef, documentation, commands, configuration: inputs } = spec;
    const named =
      stackRef?.name === stack.name && (stackRef?.namespace || metadata.namespace) === (stack.namespace ?? 'default');
    // One that names the stack comes before one for all stacks.
    if (stackRef ? !named : runs.has(name)) continue;
    runs.set(name, {
      ...{ name, documentation, inputs },
      programs: commands.map(({ cmd, args, dir }) => ({ cmd, args, dir })),
      approval: approval || commands.some(({ approve }) => approve),
    });
  }
  if (toJson([...runs.values()]).length > MAX_RUNS_LENGTH)
    throw faultAt(
      at(stack, 'metadata', 'name'),
      `its custom runs have over ${MAX_RUNS_LENGTH} characters: keep scripts in files`,
    );
  return runs.size > 0 ? [...runs.values()] : undefined;
}

function parsed(document: Filed): ReturnType<typeof parseRun> | undefined {
  try {
    return parseRun(document);
  } catch (error) {
    if (error instanceof InvalidInput) return undefined;
    throw error;
  }
}
