import * as z from 'zod';
import { booleanExpression } from '../../base/boolean-expression.ts';
import { messageOf } from '../../base/errors.ts';
import { toJson } from '../../base/json.ts';
import { compileRegex } from '../../base/regex.ts';
import { Changes, Confirmation, Creates, type FormField, SecretEntry, Updates } from '../../model/automation.ts';
import { BindingList, Bindings } from '../../model/bindings.ts';
import { Name } from '../../model/names.ts';
import { GitBranch } from '../../model/remote.ts';
import { NoProxy, Reconciliation, refused } from './common.ts';
import { checkInputs, inputOf, Validation, WrittenInput } from './inputs.ts';
import { Reference } from './references.ts';
import { GitRef } from './service-schema.ts';
import { list } from './stack-schema.ts';

/** Each is kept in one item. */
const MAX_SPEC_LENGTH = 100_000;

const Text = z.string().min(1);

/** Who may `create` may run an automation, and so may who may `write`. */
const RunBindings = Bindings.omit({ approve: true }).extend({ create: BindingList.optional() }).optional();

const icons = { icon: z.string().optional(), darkIcon: z.string().optional() };

const Field = WrittenInput.extend({
  name: z.string().regex(/^[A-Za-z][\w-]{0,99}$/, 'must be letters, digits, dashes and underscores'),
  validation: Validation.extend({
    uniqBy: z.strictObject({ scope: z.enum(['PROJECT', 'CLUSTER']) }).optional(),
  }).optional(),
}).transform((written): FormField => {
  const { type, validation, displayName, placeholder, longform, page } = written;
  const names = { isCluster: type === 'CLUSTER' || undefined, uniqueAmong: validation?.uniqBy?.scope };
  return { ...inputOf(written), ...names, displayName, placeholder, longform, page };
});

const Automation = z.strictObject({
  name: Text.optional(),
  documentation: z.string().optional(),
  catalogRef: Reference.optional(),
  projectRef: Reference.optional(),
  bindings: RunBindings,
  configuration: list(Field).superRefine(checkInputs),
  confirmation: Confirmation.optional(),
  secrets: z
    .strictObject({ cluster: Text, namespace: Text, name: Text, entries: z.array(SecretEntry).min(1).max(100) })
    .optional(),

  scmConnectionRef: Reference.extend({ name: Name }).optional(),
  identifier: Text.optional(),
  branch: Text.optional(),
  branchPrefix: GitBranch.max(100)
    .or(z.string().regex(/^[\w-]+\/$/))
    .optional(),
  title: Text.optional(),
  message: Text.optional(),
  labels: list(z.string().regex(/^[^,\n]{1,50}$/, 'must be 1 to 50 characters, with no comma')),
  patch: z.boolean().default(false),

  ...Changes.shape,
  creates: Creates.extend({ git: GitRef.optional() }).optional(),
  updates: Updates.extend({ yq: refused('Plural does not run it either. Use yamlOverlays') }).optional(),
  lua: z
    .strictObject({ external: z.boolean().optional(), script: Text.optional(), folder: Text.optional() })
    .refine(({ script, folder }) => script || folder, 'needs a script or a folder')
    .optional(),
  repositoryRef: Reference.optional(),
  git: GitRef.optional(),

  ai: refused('Davit has no AI agents'),
  proxy: NoProxy,
  /** These say where Plural's console shows it. */
  ...icons,
  role: z.enum(['CLUSTER', 'SERVICE', 'PIPELINE', 'UPDATE', 'UPGRADE', 'COST']).optional(),
  addon: z.string().optional(),
  cluster: z.string().optional(),
  clusterRef: Reference.optional(),
  serviceRef: Reference.optional(),
  reconciliation: Reconciliation,
});

function checkAutomation(spec: z.infer<typeof Automation>, context: z.RefinementCtx): void {
  const { creates, updates, deletes, vendor, lua, git, patch, configuration, secrets } = spec;
  const fault = (message: string, ...path: PropertyKey[]): void => context.addIssue({ code: 'custom', message, path });
  const reads = (read: (text: string) => unknown, text: string | undefined, ...path: PropertyKey[]): void => {
    try {
      if (text && !/\{[{%]/.test(text)) read(text);
    } catch (error) {
      fault(messageOf(error), ...path);
    }
  };

  if (!(creates || updates || deletes || vendor || lua)) fault('needs creates, updates, deletes, vendor or lua');
  if (toJson(spec).length > MAX_SPEC_LENGTH) fault(`may have at most ${MAX_SPEC_LENGTH} characters`);
  if (patch && (secrets || configuration.some(({ type }) => type === 'PASSWORD')))
    fault('cannot go with secrets or a PASSWORD input, which a patch never shows', 'patch');
  const noFolder = git || creates?.git ? undefined : 'needs spec.git or spec.creates.git to say where the files are';
  if (lua?.external && noFolder) fault(noFolder, 'lua', 'external');
  for (const [index, { external, condition }] of (creates?.templates ?? []).entries()) {
    if (external && noFolder) fault(noFolder, 'creates', 'templates', index, 'external');
    reads(booleanExpression, condition, 'creates', 'templates', index, 'condition');
  }

  const { files = [], regexes = [], replaceTemplate, regexReplacements = [] } = updates ?? {};
  if (!lua && new Set([files.length > 0, regexes.length > 0, replaceTemplate !== undefined]).size > 1)
    fault('needs all of files, regexes and replaceTemplate, or none', 'updates');
  for (const [field, patterns] of Object.entries({ files, regexes }))
    for (const [index, pattern] of patterns.entries()) reads(compileRegex, pattern, 'updates', field, index);
  for (const [index, { regex }] of regexReplacements.entries())
    reads(compileRegex, regex, 'updates', 'regexReplacements', index, 'regex');
}

export const WrittenAutomation = Automation.superRefine(checkAutomation);

export const WrittenCatalog = z.strictObject({
  name: Text.optional(),
  author: Text,
  description: z.string().max(10_000).optional(),
  category: z.string().optional(),
  tags: z.record(z.string(), z.string()).default({}),
  projectRef: Reference.optional(),
  bindings: RunBindings,
  ...icons,
  reconciliation: Reconciliation,
});

export const WrittenTrigger = z.strictObject({
  prAutomationRef: Reference,
  branch: GitBranch,
  context: z
    .record(z.string(), z.unknown())
    .refine((values) => toJson(values).length <= MAX_SPEC_LENGTH, `may have at most ${MAX_SPEC_LENGTH} characters`)
    .default({}),
  reconciliation: Reconciliation,
});
