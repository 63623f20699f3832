import { newRepo } from '../support/git.ts';

// The git host has a process of its own: it forks git for each request, which would hold up the one with the clock.
const repo = await newRepo({ token: undefined });
process.on('message', async (files) => process.send(await repo.commit(files)));
process.on('disconnect', () => repo.stop());
process.send({ url: repo.url, path: repo.path });
