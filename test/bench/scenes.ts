import { draw, helmApp, kustomizeApp, largeApp, plainApp } from './apps.ts';

/**
 * Each contestant gets a fresh cluster and remote for each scene. A row's pushes each move the applications that it
 * picks to their next version, or with `edits` are a hand edit of them and a check of all; `goal` is how many times faster than Argo CD Davit should be.
 */
export function scenesOf(seed) {
  const many = (count, make) =>
    Array.from({ length: count }, (_, index) => make(`app-${draw(36 ** 4, seed, index).toString(36)}-${index}`, seed));
  // The same choice for every contestant.
  const quick = { warmUps: 5, samples: 15, pick: (apps, push) => [apps[draw(apps.length, seed, push)]] };
  return [
    {
      apps: many(1, plainApp),
      rows: [{ id: 'one', title: 'One app, one image changed', goal: 2, ...quick }],
    },
    {
      apps: many(1, helmApp),
      rendered: true,
      rows: [{ id: 'helm', title: 'One Helm app, one value changed', goal: 1.5, ...quick }],
    },
    {
      apps: many(1, kustomizeApp),
      rendered: true,
      rows: [{ id: 'kustomize', title: 'One Kustomize app, one tag changed', goal: 1.5, ...quick }],
    },
    {
      apps: many(100, plainApp),
      rows: [
        {
          id: 'all-of-100',
          title: '100 apps, one commit changes all',
          goal: 5,
          memory: { title: 'Memory with 100 apps', goal: 2 },
          warmUps: 1,
          samples: 3,
          pick: (apps) => apps,
        },
        { id: 'one-of-100', title: '100 apps, one changed', goal: 2, ...quick },
      ],
    },
    // Its own scene: once the head has moved on, Argo CD answers a hand edit with a sync, which would count against it.
    {
      apps: many(100, plainApp),
      rows: [{ id: 'drift', title: 'Drift: check 100 apps on demand', goal: 10, ...quick, samples: 9, edits: true }],
    },
    {
      apps: many(1000, plainApp),
      rows: [{ id: 'one-of-1000', title: '1,000 apps, one changed', goal: 2, ...quick, samples: 9 }],
    },
    {
      apps: many(4, largeApp),
      startsEmpty: true,
      rows: [
        {
          id: 'large-first',
          title: '1,000 objects in one app, first deployment',
          goal: 1.5,
          warmUps: 1,
          samples: 3,
          pick: (apps, push) => [apps[push]],
        },
        {
          id: 'large-one',
          title: 'The same app, one object changed',
          goal: 8,
          warmUps: 2,
          samples: 5,
          pick: (apps) => apps.slice(-1),
        },
      ],
    },
  ];
}
