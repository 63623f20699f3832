import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import semver from 'semver';
import type { TerraformAssignment } from '../../model/job.ts';
import { resolveTool } from '../../tools/index.ts';
import type { Bench, Toolbox } from '../engine.ts';
import { jsonIn, runTool } from '../program.ts';
import { flagsOf } from './flags.ts';
import { terragruntEnvironment } from './terragrunt.ts';

type Command = 'init' | 'plan' | 'apply';

/**
 * OpenTofu writes its state during an apply only when TF_STATE_PERSIST_INTERVAL has passed, and takes no less than 20
 * seconds. This many overflow its count of nanoseconds, so the interval has always passed. A release that checked for
 * that might never write, so only those that are known not to are given it.
 */
const ALWAYS_PASSED = { seconds: '9223372037', releases: '>=1.8.0 <1.13.0' };

/**
 * From these releases an apply reads the variables again: a plan holds no ephemeral one, and OpenTofu refuses a plan
 * whose values differ from those in `terraform.tfvars`. Earlier releases refuse `-var` beside a plan.
 */
const REREADS_VARIABLES = { tofu: '1.11.0', terraform: '1.10.0' };

/** OpenTofu or Terraform, alone or under Terragrunt, with one application's flags and environment. */
export class Tool {
  readonly flags: ReturnType<typeof flagsOf>;
  /** OpenTofu lets variables decide backends and module sources, and so needs them for every command. */
  readonly early: string[];
  private readonly env: NodeJS.ProcessEnv;

  private constructor(
    private readonly bench: Bench,
    private readonly settings: TerraformAssignment,
    private readonly program: string,
    private readonly terragrunt: string | undefined,
    plugins: string,
  ) {
    this.flags = flagsOf(settings);
    this.early = settings.tool === 'tofu' ? this.flags.variables : [];
    this.env = {
      TF_PLUGIN_CACHE_DIR: plugins,
      // Without it the cache serves only configurations with a lock file. The one that is written here is thrown away.
      TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE: 'true',
      ...bench.place.env,
      ...(terragrunt && terragruntEnvironment(program)),
      ...{ TF_IN_AUTOMATION: 'true', TF_INPUT: 'false', CHECKPOINT_DISABLE: '1' },
    };
  }

  static async open(bench: Bench, settings: TerraformAssignment): Promise<Tool> {
    const { job, stack } = bench;
    // The application's own cache: one repository's code must not choose another's providers.
    const plugins = join(job.home, 'plugins');
    await mkdir(plugins, { recursive: true });
    const wrapped = stack?.tool.type === 'terragrunt';
    const version = wrapped ? undefined : (stack?.version ?? (settings.terraformVersion || undefined));
    const program = await resolveTool(settings.tool, version);
    return new Tool(
      bench,
      settings,
      program,
      wrapped ? await resolveTool('terragrunt', stack.version) : undefined,
      plugins,
    );
  }

  /** Either name calls the one tool, so that no hook converts the state. */
  get toolbox(): Toolbox {
    const { env, program, terragrunt } = this;
    return { env, programs: { terraform: program, tofu: program, ...(terragrunt && { terragrunt }) } };
  }

  /** Where the tool itself runs. Terragrunt copies a unit to a folder of its own choosing. */
  async folder(): Promise<string> {
    const { session, place } = this.bench;
    if (!this.terragrunt) return place.cwd;
    const name = 'terragrunt info print';
    const output = await runTool(session, name, [this.terragrunt, 'info', 'print'], { ...place, env: this.env });
    return jsonIn<{ working_dir: string }>(output, name).working_dir;
  }

  useWorkspace(workspace: string): void {
    this.env.TF_WORKSPACE = workspace;
  }

  /** Makes it write its state after each resource, as Terraform does unasked. Only for a file: a backend may be slow. */
  writeStateAtOnce(version: string): void {
    if (this.settings.tool === 'tofu' && semver.satisfies(version, ALWAYS_PASSED.releases))
      this.env.TF_STATE_PERSIST_INTERVAL = ALWAYS_PASSED.seconds;
  }

  variablesForApply(version: string): string[] {
    return semver.gte(version, REREADS_VARIABLES[this.settings.tool]) ? this.flags.variables : [];
  }

  /** Returns what it printed, which `onText` gets as it comes. Throws `ToolFailure`. */
  run(
    command: string[],
    args: string[],
    { as = 'plan', onText }: { as?: Command; onText?(text: string): void } = {},
  ): Promise<string> {
    const { commandEnvs, tool } = this.settings;
    const assigned = [...commandEnvs.shared, ...commandEnvs[as]].map((text) => text.split(/=(.*)/s, 2));
    const env = { ...this.env, ...Object.fromEntries(assigned) };
    const { session, place } = this.bench;
    const start: [string, ...string[]] = this.terragrunt ? [this.terragrunt, 'run', '--'] : [this.program];
    const name = `${this.terragrunt ? 'terragrunt' : tool} ${command.join(' ')}`;
    return runTool(session, name, [...start, ...command, '-no-color', ...args], { ...place, env }, onText);
  }

  async json<T>(command: string, args: string[]): Promise<T> {
    return jsonIn(await this.run([command], ['-json', ...this.early, ...args]), `${this.settings.tool} ${command}`);
  }
}
