import fc from 'fast-check';
import { readDeclarations } from '../../lib/dialects/davit.ts';
import { permissionsIn, withGroups } from '../../lib/model/access.ts';
import { isAuthor, PERMISSIONS, personOf, SORTS } from '../../lib/model/principal.ts';
import { grantsOver, projectUnder } from '../../lib/model/projects.ts';
import { plural } from '../plural/documents.ts';
import { yaml } from '../support/manifests.ts';

const maybe = (value) => fc.option(value, { nil: undefined });
const [USERS, GROUPS, PROJECTS] = [
  ['ann@a.example', 'bo@a.example'],
  ['ops', 'dev'],
  ['a', 'b'],
];
const list = maybe(
  fc.array(
    fc.oneof(fc.record({ userEmail: fc.constantFrom(...USERS) }), fc.record({ groupName: fc.constantFrom(...GROUPS) })),
    { maxLength: 2 },
  ),
);
const bindings = fc.record({ read: list, write: list, approve: list });
const sort = maybe(fc.constantFrom(...SORTS));
const domain = fc.record({
  project: maybe(fc.constantFrom(...PROJECTS)),
  bindings: fc.array(bindings, { maxLength: 3 }),
  sort,
});
const domains = fc.array(domain, { minLength: 1, maxLength: 3 });
const permissions = fc.subarray([...PERMISSIONS]);
const ceiling = fc.array(fc.record({ permissions, projects: maybe(fc.subarray(PROJECTS)), sort }), { maxLength: 2 });
const caller = fc.record({
  name: fc.constant('someone'),
  email: maybe(fc.constantFrom(...USERS)),
  groups: fc.subarray(GROUPS),
  permissions,
  ceiling: maybe(ceiling),
});
const holds = (...arbitraries) => fc.assert(fc.property(...arbitraries));
const expectAmong = (some, all) => expect(all).toEqual(expect.arrayContaining(some));

test('whom no binding names may do nothing, and nor may a job, nor anyone with a thing that is nowhere', () => {
  holds(caller, domains, (who, where) => {
    expect(permissionsIn({ ...who, email: 'cy@a.example', groups: ['qa'], permissions: [] }, where)).toEqual([]);
    expect(permissionsIn({ ...who, job: {} }, where)).toEqual([]);
    expect(permissionsIn(who, [])).toEqual([]);
  });
});

test('no binding makes an administrator, and none passes the ceiling of a token', () => {
  holds(caller, ceiling, domains, (who, most, where) => {
    expect(permissionsIn({ ...who, permissions: [] }, where)).not.toContain('admin');
    const held = permissionsIn({ ...who, ceiling: most }, where);
    expectAmong(held, permissionsIn({ ...who, ceiling: undefined }, where));
    for (const { project } of where) {
      const here = most.filter(({ projects }) => !projects || projects.includes(project));
      expectAmong(
        held,
        here.flatMap((each) => each.permissions),
      );
    }
  });
});

test('a further binding takes nothing away, and a thing in several domains allows what all of them do', () => {
  holds(caller, domains, bindings, (who, where, more) => {
    const held = permissionsIn(who, where);
    expectAmong(
      held,
      permissionsIn(
        who,
        where.map((each) => ({ ...each, bindings: [...each.bindings, more] })),
      ),
    );
    expect(held).toEqual(PERMISSIONS.filter((one) => where.every((each) => permissionsIn(who, [each]).includes(one))));
  });
});

test('a token made with permissions alone has exactly those, everywhere', () => {
  holds(caller, domains, (who, where) => {
    expect(permissionsIn({ ...who, ceiling: [{ permissions: who.permissions }] }, where)).toEqual(who.permissions);
  });
});

const ann = { name: 'ann', email: 'ann@a.example', groups: ['ops'], permissions: [] };
const her = [{ userEmail: 'Ann@A.example' }];

test.each([
  [{ read: her }, ['read']],
  [{ write: her }, ['read', 'write', 'approve']],
  [{ write: her, approve: [] }, ['read', 'write']],
  [{ approve: [{ groupName: 'ops' }] }, ['read', 'approve']],
  [{ read: [{ UserID: 'ann' }] }, ['read']],
  [{ write: [{ groupName: 'Ops' }, { groupName: 'ann' }, { userEmail: 'ops' }] }, []],
])('the bindings %j give %j', (given, expected) => {
  expect(permissionsIn(ann, [{ project: 'a', bindings: [given] }])).toEqual(expected);
});

test.each([
  [{ name: 'ops', admin: true }, ['ops'], PERMISSIONS],
  [{ name: 'root', admin: true }, ['ops'], []],
  [{ name: 'all', global: true }, ['ops', 'all'], []],
  [{ name: 'root', admin: true, members: ['ANN@a.example'] }, ['ops', 'root'], PERMISSIONS],
])('the Group %j puts her in %j', (group, groups, held) => {
  expect(withGroups(ann, [group])).toMatchObject({ groups, permissions: held });
});

test('a person is the same under any token, and behind a service account', () => {
  const account = { name: 'serviceaccount:ci', email: 'ci@a.example', permissions: [], assumedBy: ann };
  const callers = [ann, { name: 'Ann@a.example', permissions: [] }, account];
  expect(callers.map(personOf)).toEqual(callers.map(() => 'ann@a.example'));
  expect(callers.map((each) => isAuthor(each, ['Ann Other', 'ANN@a.example']))).toEqual([true, true, true]);
  expect(callers.some((each) => isAuthor(each, ['Bo', '', undefined]))).toBe(false);
});

test("a grant's project comes before its repository's, and that before its target's", () => {
  expect(projectUnder({ project: 'g' }, { project: 'r' }, 't')).toBe('g');
  expect(projectUnder({}, { project: 'r' }, 't')).toBe('r');
  expect(projectUnder({}, {}, 't')).toBe('t');
  expect(projectUnder({}, {}, undefined)).toBe('default');
});

test('an application is under the first grant that covers it, or under all that might if it names no target', () => {
  const targets = [
    { target: 'dev', paths: ['a'], project: 'a' },
    { target: 'prod', paths: ['a'], labels: { team: 'b' }, project: 'b' },
    { target: 'prod', project: 'c' },
  ];
  const under = (file, target, labels = {}) =>
    grantsOver({ targets }, { labels, spec: { file, target } }).map(({ project }) => project);
  expect(under('a/x', 'prod', { team: 'b' })).toEqual(['b']);
  expect(under('a/x', 'prod')).toEqual(['c']);
  expect(under('b/x', 'dev')).toEqual([]);
  expect(under('a/x', undefined)).toEqual(['a', 'b', 'c']);
});

const read = (...documents) => readDeclarations(yaml(...documents), 'davit.yaml', '.');

test("Plural's Project and Group declare what Davit's own do", () => {
  const own = (kind, spec) => ({ apiVersion: 'davit.dev/v1', kind, metadata: { name: 'a' }, spec });
  const reconciliation = { interval: '1m' };
  expect(
    read(plural('Project', 'a', { name: 'A', disableInsights: true, reconciliation, bindings: { read: her } })),
  ).toEqual(read(own('Project', { bindings: { read: her } })));
  expect(read(plural('Group', 'a', { global: true, reconciliation }))).toEqual(read(own('Group', { global: true })));
});

test.each([
  [
    plural('Project', 'a', { bindings: { read: [{ groupID: 'a1' }] } }),
    /davit.yaml:\d+.*needs a userEmail or a groupName/,
  ],
  [plural('Project', 'a', { bindings: { admin: her } }), /davit.yaml:\d+.*admin/],
])('%j is refused', (document, fault) => {
  expect(() => read(document)).toThrow(fault);
});
