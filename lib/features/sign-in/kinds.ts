import { storedUntil, type Token } from '../../access/token.ts';
import type { Kind } from '../../model/kind.ts';
import { inert } from '../registry/inert.ts';
import type { Services } from '../services.ts';
import { serviceAccountKind, type TokenSecretServices } from './token-secret.ts';

/** Erases a token once it is of no more use, so that sessions do not pile up. */
function tokenKind({ clock }: Services): Kind<Token> {
  return {
    async reconcile({ resource: { spec, status } }) {
      const until = storedUntil(spec);
      return clock.now() < until ? { status, wakeAt: until } : { status, erased: true };
    },
  };
}

export function signInKinds(services: TokenSecretServices): Record<string, Kind> {
  return {
    Token: tokenKind(services) as Kind,
    User: inert,
    SignIn: inert,
    ServiceAccount: serviceAccountKind(services) as Kind,
    FederatedCredential: inert,
  };
}
