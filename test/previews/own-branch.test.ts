import { followsOwnBranch } from '../../lib/features/previews/own-branch.ts';

test.each([
  ['https://git.example.com/acme/shop', 'main', true],
  ['git@git.example.com:acme/shop.git', 'refs/heads/main', true],
  ['ssh://git@git.example.com:2222/acme/Shop.git', 'main', true],
  ['https://git.example.com/acme/shop.git', 'next', false],
  ['git@git.example.com:acme/shops.git', 'main', false],
])('whether an App that fetches %s at %s follows its own branch: %s', (url, ref, follows) => {
  const remote = { url: 'https://git.example.com/acme/shop.git', branch: 'main' };
  expect(followsOwnBranch({ pins: [{ source: { git: { url, ref } } }] }, remote)).toBe(follows);
});
