import { RE2JS } from 're2js';
import * as z from 'zod';
import { InvalidInput } from '../base/errors.ts';
import { parseIfJson } from '../base/json.ts';
import { isTaken } from './input-condition.ts';

export const INPUT_TYPES = ['STRING', 'INT', 'BOOL', 'JSON', 'PASSWORD', 'ENUM'] as const;
export const OPERATIONS = ['NOT', 'GT', 'LT', 'EQ', 'GTE', 'LTE', 'PREFIX', 'SUFFIX'] as const;

export const Input = z.object({
  name: z.string(),
  type: z.enum(INPUT_TYPES),
  optional: z.boolean(),
  default: z.string().optional(),
  documentation: z.string().optional(),
  values: z.array(z.string()).optional(),
  regex: z.string().optional(),
  json: z.boolean().optional(),
  condition: z
    .object({ field: z.string(), operation: z.enum(OPERATIONS), value: z.string().optional() })
    .optional()
    .describe('It is taken only if an earlier input meets this'),
});
export type Input = z.infer<typeof Input>;

export const MAX_INPUT_LENGTH = 10_000;

/** Why a value will not do. It is never quoted. */
export function inputFault({ type, values = [], regex, json }: Input, value: string): string | undefined {
  if (value.includes('\0')) return 'must not hold a NUL character';
  if (type === 'INT' && !/^-?\d{1,15}$/.test(value)) return 'must be a whole number';
  if (type === 'BOOL' && !/^(true|false)$/.test(value)) return 'must be true or false';
  if (type === 'ENUM' && !values.includes(value)) return `must be one of ${values.join(', ')}`;
  if ((type === 'JSON' || json) && parseIfJson(value) === undefined) return 'must be JSON';
  if (regex && !RE2JS.compile(regex).matcher(value).find()) return `must match ${regex}`;
  return undefined;
}

interface Form {
  name: string;
  inputs: Input[];
}

export function checkNames({ name: form, inputs }: Form, given: string[]): void {
  const names = inputs.map(({ name }) => name);
  const unknown = given.find((name) => !names.includes(name));
  if (unknown !== undefined)
    throw new InvalidInput(`${form} has no input ${unknown}: it takes ${names.join(', ') || 'none'}`);
}

/** Every input's value. One that is left out, and may be, is empty. */
export function valuesOf(form: Form, given: Map<string, string>): Map<string, string> {
  checkNames(form, [...given.keys()]);
  const values = new Map<string, string>();
  for (const input of form.inputs) {
    const { name, condition, optional } = input;
    const taken = isTaken(input, values);
    const value = given.get(name) ?? (taken ? input.default : undefined);
    const missing = taken && !optional ? 'is required' : undefined;
    const unwanted = taken ? undefined : `is not taken with this value of ${condition?.field}`;
    const fault = value === undefined ? missing : (unwanted ?? inputFault(input, value));
    if (fault) throw new InvalidInput(`the input ${name} ${fault}`);
    values.set(name, value ?? '');
  }
  return values;
}
