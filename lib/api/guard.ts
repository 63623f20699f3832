import { Forbidden } from '../base/errors.ts';
import type { Access } from '../features/access/access.ts';
import { Delegation, delegatedTo } from '../features/access/delegation.ts';
import { isWithinCeiling } from '../model/access.ts';
import { NOBODY, type Principal } from '../model/principal.ts';
import type { Call, Route } from './route.ts';

export function lacks({ name }: Principal, permission: Route['permission']): Forbidden {
  return new Forbidden(`${name} lacks the ${permission} permission`);
}

/** Refuses a caller who could not use the route whatever they named. That tells nothing of what exists. */
export async function checkCaller(route: Route, access: Access): Promise<void> {
  const { caller } = access;
  if (caller.job && route.permission !== 'job') throw new Forbidden("a job's token opens only its own routes");
  if (!(await mayAsk(route, access))) throw lacks(caller, route.permission);
}

async function mayAsk({ permission, about, delegated }: Route, access: Access): Promise<boolean> {
  const { caller } = access;
  if (permission === 'job') return !!caller.job;
  if (permission === 'none') return true;
  if (permission === 'token') return caller !== NOBODY;
  if (about === 'items' || typeof about === 'function') return isWithinCeiling(caller, permission);
  if ((await access.toInstallation()).permissions.includes(permission)) return true;
  return !!delegated && (await delegatedTo(access)).length > 0;
}

/** Finds the one thing that a call is about, if there is one, and refuses unless the caller has the permission on it. */
export async function findSubject(route: Route, call: Call): Promise<unknown> {
  if (route.delegated && !(await call.access.toInstallation()).permissions.includes(route.permission))
    await route.delegated(new Delegation(call.services, call.access), call);
  if (typeof route.about !== 'function') return undefined;
  const found = await route.about(call);
  if (!found.permissions.includes(route.permission)) throw lacks(call.caller, route.permission);
  return found.subject;
}
