import { principalOf } from '../../access/authenticate.ts';
import { idInToken, type Token } from '../../access/token.ts';
import { DAY, MINUTE } from '../../base/clock.ts';
import { sha256 } from '../../base/digest.ts';
import { InvalidInput, isForeseen } from '../../base/errors.ts';
import { masker } from '../../base/mask.ts';
import { childOf } from '../../base/yaml/plain.ts';
import type { Connections } from '../../drivers/kubernetes/connection.ts';
import type { Kind, Turn } from '../../model/kind.ts';
import type { Manifest } from '../../model/manifest.ts';
import { PERMISSIONS } from '../../model/principal.ts';
import { SYSTEM } from '../../model/resource.ts';
import { actorOf, type KeptSecret, nameOfSecret, type ServiceAccount } from '../../model/service-account.ts';
import { isManagement, type Target } from '../../model/target.ts';
import type { Services } from '../services.ts';
import { issueToken, revokeTokens } from './tokens.ts';

export type TokenSecretServices = Services & { clusters: Connections };

const DEFAULT_EXPIRY = 90 * DAY;
const CHECK_INTERVAL = 5 * MINUTE;
/** Has the name of the account whose token a Secret holds. No other Secret is changed. */
const OWNER = 'davit.dev/service-account';

/** Keeps a working token in the Secret that an account's `tokenSecretRef` names. Its value is stored nowhere else. */
export function serviceAccountKind(services: TokenSecretServices): Kind<ServiceAccount> {
  return {
    async reconcile(turn) {
      const { spec, status, deleted } = turn.resource;
      const wanted = deleted ? undefined : spec.tokenSecret;
      if (!wanted && !status.secret) return { status: {} };
      let problem: string | undefined;
      try {
        await new TokenSecret(services, turn).keep(wanted);
      } catch (error) {
        if (!isForeseen(error)) throw error;
        problem = error.message;
        if (problem !== status.problem) turn.record({ type: 'TOKEN_SECRET_FAILED', actor: SYSTEM, message: problem });
      }
      const wakeAt = wanted || problem ? services.clock.now() + CHECK_INTERVAL : undefined;
      return { status: { ...status, problem }, wakeAt };
    },
  };
}

class TokenSecret {
  private readonly account: ServiceAccount;

  constructor(
    private readonly services: TokenSecretServices,
    private readonly turn: Turn<ServiceAccount>,
  ) {
    this.account = turn.resource;
  }

  async keep(wanted: ServiceAccount['spec']['tokenSecret']): Promise<void> {
    const { status } = this.account;
    const secret = wanted && { ...wanted, target: await this.managementTarget() };
    const [last, next] = [status.secret, secret].map((each) => each && `${each.target} ${nameOfSecret(each)}`);
    if (status.secret && last !== next) await this.remove(status.secret);
    status.secret = secret;
    if (secret) await this.fill(secret);
  }

  private async managementTarget(): Promise<string> {
    const [only, other] = (await this.services.store.all<Target>('Target')).filter(isManagement);
    if (only && !other) return only.id;
    throw new InvalidInput(
      'tokenSecretRef needs exactly one Target with kubernetes.management: true, or the name mgmt',
    );
  }

  private async remove(secret: KeptSecret): Promise<void> {
    const found = await this.find(secret);
    if (!found?.live || !this.owns(found.live)) return;
    const token = await this.tokenIn(found.live);
    await this.turn.checkpoint();
    if (token) await revokeTokens(this.services, [token], SYSTEM);
    await found.cluster.delete(found.address, found.live.metadata);
  }

  /** A token is replaced halfway through its life, and works on until its end, so that its readers have time. */
  private async fill(secret: KeptSecret): Promise<void> {
    const { services, account, turn } = this;
    const where = `${nameOfSecret(secret)} on ${secret.target}`;
    const found = await this.find(secret);
    if (!found) throw new InvalidInput(`the Secret ${where} cannot be reached`);
    const { cluster, address, live } = found;
    if (live && !this.owns(live))
      throw new InvalidInput(`the Secret ${where} exists, and is not this account's: delete it, or name another`);

    const ttl = account.spec.tokenExpiry ?? DEFAULT_EXPIRY;
    const held = live && (await this.tokenIn(live));
    const left = held && (await principalOf(services, held)) ? held.spec.expiresAt - services.clock.now() : 0;
    if (left > ttl / 2 && held && held.spec.expiresAt - held.spec.createdAt <= ttl) return;

    // No token is made while the cluster would refuse it.
    await cluster.apply(address, this.manifestOf(secret, ''), live?.metadata, true);
    await turn.checkpoint();
    const name = actorOf(account.name);
    const basis = { origin: 'secret', account: account.id, secret: nameOfSecret(secret) } as const;
    const { token } = await issueToken(
      services,
      { name, ttl, permissions: [...PERMISSIONS], basis },
      { type: 'TOKEN_CREATED', actor: SYSTEM, what: `lets whoever reads the Secret ${where} act as ${name}` },
    );
    await cluster.apply(address, this.manifestOf(secret, token), live?.metadata).catch((error) => {
      throw Object.assign(error, { message: masker([token])(error.message) });
    });
  }

  /** Undefined if its target has gone. */
  private async find({ target: id, namespace, name }: KeptSecret) {
    const target = await this.services.store.getLive<Target>({ kind: 'Target', id });
    if (!target?.spec.kubernetes) return undefined;
    const cluster = await this.services.clusters.to(target.spec);
    const address = (await cluster.locate([{ apiVersion: 'v1', kind: 'Secret', namespace, name }], 'exact'))[0]?.[1];
    return address && { cluster, address, live: await cluster.get(address) };
  }

  private owns({ metadata }: Manifest): boolean {
    return metadata.annotations?.[OWNER] === this.account.id;
  }

  /** Only one that was made for this account's Secret. */
  private async tokenIn({ data }: Manifest): Promise<Token | undefined> {
    const value = String(Buffer.from(String(childOf(data, 'token') ?? ''), 'base64'));
    const id = idInToken(value);
    const token = id ? await this.services.store.getLive<Token>({ kind: 'Token', id }) : undefined;
    const { hash, basis } = token?.spec ?? {};
    return hash === sha256(value) && basis?.origin === 'secret' && basis.account === this.account.id
      ? token
      : undefined;
  }

  private manifestOf({ namespace, name }: KeptSecret, token: string): Manifest {
    const metadata = { namespace, name, annotations: { [OWNER]: this.account.id } };
    return { apiVersion: 'v1', kind: 'Secret', metadata, data: { token: btoa(token) } };
  }
}
