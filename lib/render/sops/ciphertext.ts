/** One encrypted value, with its type. */
export const CIPHERTEXT = /ENC\[AES256_GCM,data:[\w+/=]*,iv:[\w+/=]+,tag:[\w+/=]+,type:(\w+)\]/;

/** How each of them starts, which is quicker to look for. */
export const MARK = 'ENC[AES256_GCM,';

/** Asks Davit to decrypt a custom resource, which otherwise reaches the cluster as it is. */
export const DECRYPT_ANNOTATION = 'davit.dev/decrypt';

/** Narrower than being a custom resource: no operator decrypts a kind under k8s.io, or one with a malformed group. */
export function operatorMayDecrypt(apiVersion: unknown): boolean {
  return typeof apiVersion === 'string' && /^[a-z\d-]+\.[a-z\d.-]+(?<!\.k8s\.io)\/\w+$/.test(apiVersion);
}
