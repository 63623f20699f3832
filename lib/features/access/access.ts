import { groupsIn } from '../../access/groups.ts';
import { type Domain, isWithinCeiling, permissionsEverywhere, permissionsIn, withGroups } from '../../model/access.ts';
import { NOBODY, PERMISSIONS, type Permission, type Principal } from '../../model/principal.ts';
import type { Ref, Resource } from '../../model/resource.ts';
import type { Entry } from '../registry/directory.ts';
import type { Services } from '../services.ts';
import { Domains, isForAdministrators } from './domains.ts';

/** Where a thing is, and what the caller may do with it. */
export interface Standing {
  /** Null for a thing that is in several projects, or in none. */
  project: string | null;
  permissions: Permission[];
}

function soleProjectOf(domains: Domain[]): string | null {
  const [first] = domains;
  return domains.every(({ project }) => project === first?.project) ? (first?.project ?? null) : null;
}

/** What one caller may do, for the length of one request. */
export class Access {
  /** The operator's Groups are read for each request, unless they could give the caller nothing. */
  static async of(services: Services, caller: Principal): Promise<Access> {
    const settled = caller === NOBODY || caller.job || PERMISSIONS.every((each) => caller.permissions.includes(each));
    return new Access(services, settled ? caller : withGroups(caller, await groupsIn(services.store)));
  }

  readonly domains: Domains;

  private constructor(
    services: Services,
    readonly caller: Principal,
  ) {
    this.domains = new Domains(services);
  }

  async to(resource: Resource): Promise<Standing> {
    const { project, permissions } = this.standingIn(await this.domains.of(resource));
    return {
      project,
      permissions: isForAdministrators(resource.kind) && !permissions.includes('admin') ? [] : permissions,
    };
  }

  async toProject(project: string): Promise<Standing> {
    return this.standingIn([await this.domains.ofProject(project)]);
  }

  async toInstallation(): Promise<Standing> {
    return this.standingIn([await this.domains.installation()]);
  }

  /** As `to` has them, but with no reads for a caller who may do the same everywhere. */
  async permissionsOn(resource: Resource): Promise<Permission[]> {
    const uniform = isForAdministrators(resource.kind) ? undefined : this.uniform();
    return uniform ?? (await this.to(resource)).permissions;
  }

  async permissionsOnDocument(entry: Entry): Promise<Permission[]> {
    return this.uniform() ?? permissionsIn(this.caller, await this.domains.ofDocument(entry));
  }

  async reads(resource: Resource): Promise<boolean> {
    return (await this.permissionsOn(resource)).includes('read');
  }

  /** For something that names a resource, as a notification does. */
  async readsAt(ref: Ref): Promise<boolean> {
    if (this.uniform()?.includes('read') && !isForAdministrators(ref.kind)) return true;
    const resource = await this.domains.load(ref);
    return !!resource && this.reads(resource);
  }

  /** The caller's permissions, if neither a binding nor a project could change them. */
  private uniform(): Permission[] | undefined {
    const held = permissionsEverywhere(this.caller);
    return PERMISSIONS.every((each) => held.includes(each) || !isWithinCeiling(this.caller, each)) ? held : undefined;
  }

  private standingIn(domains: Domain[]): Standing {
    return { project: soleProjectOf(domains), permissions: permissionsIn(this.caller, domains) };
  }
}
