import * as z from 'zod';
import { isRegex } from '../../base/regex.ts';
import { INPUT_TYPES, type Input, inputFault, OPERATIONS } from '../../model/inputs.ts';
import { Word } from './stack-schema.ts';

const Pattern = z.string().max(1000).refine(isRegex, 'must be a regular expression');

/** Plural's own objects, which are named by text. */
const AS_TEXT = ['CLUSTER', 'PROJECT', 'GROUP', 'USER', 'FLOW'] as const;

export const Validation = z.strictObject({ regex: Pattern.optional(), json: z.boolean().optional() });

/** An item of `spec.configuration`. */
export const WrittenInput = z.strictObject({
  name: z.string().regex(/^[A-Za-z]\w{0,99}$/, 'must be letters, digits and underscores'),
  type: z.enum([...INPUT_TYPES, ...AS_TEXT]),
  optional: z.boolean().default(false),
  default: Word.optional(),
  documentation: z.string().optional(),
  values: z.array(Word).optional(),
  condition: z
    .strictObject({ field: z.string(), operation: z.enum(OPERATIONS), value: z.string().optional() })
    .optional(),
  validation: Validation.optional(),
  /** These four lay out a form. */
  longform: z.string().optional(),
  displayName: z.string().optional(),
  placeholder: z.string().optional(),
  page: z.int().optional(),
});

export function inputOf(written: z.infer<typeof WrittenInput>): Input {
  const { name, optional, default: preset, documentation, values, condition, validation } = written;
  const type = INPUT_TYPES.find((each) => each === written.type) ?? 'STRING';
  return {
    name,
    optional,
    default: preset,
    documentation,
    values,
    condition,
    type,
    regex: validation?.regex,
    json: validation?.json,
  };
}

function faultOf(input: Input, earlier: Input[]): [field: string, problem: string] | undefined {
  const has = (name: string): boolean => earlier.some((each) => each.name === name);
  if (has(input.name)) return ['name', 'is used twice'];
  if (input.type === 'ENUM' && !input.values?.length) return ['values', 'must list what an ENUM may be'];
  if (input.condition && !has(input.condition.field)) return ['condition', 'must name an earlier input'];
  if (input.default === undefined) return undefined;
  const fault = input.type === 'PASSWORD' ? 'is not allowed for a password' : inputFault(input, input.default);
  return fault ? ['default', fault] : undefined;
}

/** For the `superRefine` of a list of inputs. */
export function checkInputs(inputs: Input[], context: z.RefinementCtx): void {
  for (const [index, input] of inputs.entries()) {
    const [field, message] = faultOf(input, inputs.slice(0, index)) ?? [];
    if (field) context.addIssue({ code: 'custom', path: [index, field], message });
  }
}
