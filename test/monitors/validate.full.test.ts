import { folderWith, run } from '../cli/support.ts';
import { plural } from '../plural/documents.ts';
import { runGit } from '../support/git.ts';
import { yaml } from '../support/manifests.ts';

test("validate names an observable metric's provider that the operator's file does not have", async () => {
  const url = 'https://git.example/shop.git';
  const own = (kind, name, spec) => ({ apiVersion: 'davit.dev/v1', kind, metadata: { name }, spec });
  const analysisProviders = [{ name: 'metrics', type: 'PROMETHEUS', config: { address: 'https://metrics.example' } }];
  const stack = (name) =>
    plural('InfrastructureStack', name, {
      ...{ type: 'TERRAFORM', git: { url, ref: 'main', folder: 'infra' } },
      observableMetrics: [{ identifier: 'Down', observabilityProviderRef: { name } }],
    });
  const cwd = await folderWith({
    'davit.yaml': yaml(
      own('Target', 'infra', { terraform: {}, analysisProviders }),
      own('Repository', 'shop', { url, targets: [{ target: 'infra' }] }),
    ),
    '.davit/stacks.yaml': yaml(stack('metrics'), stack('mertics')),
    'infra/main.tf': 'resource "terraform_data" "a" {}',
  });
  await runGit(cwd, ['init', '-q']);
  await runGit(cwd, ['remote', 'add', 'origin', url]);
  expect(await run(['validate', '.', '--config', 'davit.yaml'], { cwd })).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/^.davit\/stacks.yaml.*no analysis provider "mertics"; .* are: metrics$/),
  });
});
