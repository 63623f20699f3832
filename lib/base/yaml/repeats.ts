import { loadAll, YAMLException } from 'js-yaml';
import { kubectlSchema } from './schema.ts';

/** Where a map first repeats a key, in a text that `readYaml` has taken. kubectl allows that, and Kustomize does not. */
export function lineOfRepeatedKey(text: string): number | undefined {
  try {
    loadAll(text, null, { schema: kubectlSchema });
  } catch (error) {
    if (error instanceof YAMLException && error.reason === 'duplicated mapping key') return error.mark.line + 1;
  }
  return undefined;
}
