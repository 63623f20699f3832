import { Connections } from '../../lib/drivers/kubernetes/connection.ts';

test('a kubeconfig whose token is in a file is refused, rather than used with no credentials', async () => {
  const kubeconfig = JSON.stringify({
    clusters: [{ name: 'a', cluster: { server: 'https://127.0.0.1' } }],
    users: [{ name: 'a', user: { tokenFile: 'token' } }],
    contexts: [{ name: 'a', context: { cluster: 'a', user: 'a' } }],
    'current-context': 'a',
  });
  const connections = new Connections({ secrets: { read: async () => kubeconfig } });
  await expect(connections.to({ kubernetes: { kubeconfig: { env: 'KUBECONFIG' } } })).rejects.toThrow('tokenFile');
});
