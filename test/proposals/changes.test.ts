import fc from 'fast-check';
import { parse } from 'yaml';
import { booleanExpression } from '../../lib/base/boolean-expression.ts';
import { applyChanges } from '../../lib/features/proposals/changes.ts';
import { Checkout, contentsAt } from '../../lib/features/proposals/checkout.ts';
import { commitOf } from '../../lib/features/proposals/commit.ts';
import { applyEdit } from '../../lib/features/proposals/edits.ts';
import { preprocess } from '../../lib/features/proposals/lua.ts';
import { Templates } from '../../lib/features/proposals/templates.ts';
import { memoryTree } from '../../lib/git/memory-tree.ts';

const treeOf = (files) =>
  memoryTree(Object.entries(files).map(([path, held]) => [path, typeof held === 'string' ? Buffer.from(held) : held]));

const supplies = {
  external: (path) => contentsAt(treeOf({ 'far.liquid': 'far {{ context.name }}' }), path),
  chart: async (url, name, version) => new Map([['Chart.yaml', Buffer.from(`${url} ${name} ${version}`)]]),
};

const changesOf = ({ changes }) =>
  Object.fromEntries([...changes].map(([path, content]) => [path, content && String(content)]));

/** The files that an automation changes. */
async function changed(files, { lua = undefined, ...written }, given = {}) {
  const checkout = new Checkout(treeOf(files));
  const { changes, context } = await preprocess(
    { lua, changes: written },
    { name: 'cart', ...given },
    checkout,
    supplies,
  );
  await applyChanges(checkout, changes, new Templates(context, new Set()), supplies);
  return changesOf(checkout);
}

const creating = (destination, more = {}) => ({ creates: { templates: [{ source: 't', destination, ...more }] } });
const replacing = (regex, replacement, file = 'f') => ({
  updates: { regexReplacements: [{ file, regex, replacement }] },
});

test('templates are made from a file, a folder or another repository, with their own context and condition', async () => {
  const templates = [
    { source: 'one.liquid', destination: 'apps/{{ context.name }}.yaml', context: { port: 2 } },
    { source: 'many', destination: 'all' },
    { source: 'far.liquid', destination: 'far', external: true },
    { source: 'one.liquid', destination: 'never', condition: 'context.name != "cart"' },
  ];
  const files = {
    'one.liquid': '{{ context.name }} {{ context.port }}',
    'many/a/b': '{{ context.port }}.',
    'many/c': { link: '../one.liquid' },
  };
  expect(await changed(files, { creates: { templates } })).toEqual({
    'apps/cart.yaml': 'cart 2',
    'all/a/b': '.',
    'all/c': 'cart ',
    far: 'far cart',
  });
});

test('a chart is vendored into a folder of its name, before the updates', async () => {
  const vendor = { helm: { url: 'oci://r', chart: '{{ context.name }}', version: '1.0.0', destination: 'charts' } };
  expect(await changed({}, { vendor, ...replacing('1.0.0', 'edited', 'charts/cart/Chart.yaml') })).toEqual({
    'charts/cart/Chart.yaml': 'oci://r cart edited',
  });
});

test.each([
  ['../x', 'leads outside the repository'],
  ['a/../../x', 'leads outside the repository'],
  ['/etc/x', 'leads outside the repository'],
  ['out/x', 'the link out leads outside'],
  ['.git/hooks/x', 'leads into .git'],
  ['a/.GIT/config', 'leads into .git'],
  ['a/.git. /config', 'leads into .git'],
  ['.g\u200cit/x', 'leads into .git'],
  ['a\\git~1\\x', 'leads into .git'],
  ['inner/config', 'leads into .git'],
  ['a\nb', 'has a control character'],
  ['.', 'names no file'],
])('nothing is written at %j', async (path, fault) => {
  const files = { t: 'x', out: { link: '../..' }, inner: { link: '.git' } };
  await expect(changed(files, creating(path))).rejects.toThrow(fault);
  await expect(changed(files, creating('{{ context.path }}'), { path })).rejects.toThrow(/^(the|an input) /);
  await expect(changed(files, replacing('x', 'y', path))).rejects.toThrow(fault);
});

test('a link within the repository is written through, and is itself what a deletion removes', async () => {
  const files = { t: 'x', 'real/f': 'x', alias: { link: 'real' } };
  expect(await changed(files, { ...creating('alias/new'), deletes: { files: ['alias'] } })).toEqual({
    'real/new': 'x',
    alias: null,
  });
});

test.each([
  ['clean', (text) => text],
  ['with CRLF', (text) => text.replaceAll('\n', '\r\n')],
  ['with a BOM', (text) => `\uFEFF${text}`],
  ['with both, and no last newline', (text) => `\uFEFF${text.trimEnd().replaceAll('\n', '\r\n')}`],
])('a file that is saved %s stays so', async (_, saved) => {
  const updates = {
    ...replacing('(?m)^tag: .*$', 'tag: v2').updates,
    yamlOverlays: [{ file: 'f', yaml: 'b:\n  {{ context.name }}: 1\n' }],
  };
  expect(await changed({ f: saved('tag: v1\n# c\nb:\n  a: 1\n') }, { updates })).toEqual({
    f: saved('tag: v2\n# c\nb:\n  a: 1\n  cart: 1\n'),
  });
});

test("only the template names a regex's groups, and an input stays text", async () => {
  const changes = replacing('(v)(?P<rest>.)', '$1{{ context.value }} $rest $$1 $', 'f.md');
  expect(await changed({ 'f.md': 'v1' }, changes, { value: '2$1$$' })).toEqual({ 'f.md': 'v2$1$$ 1 $1 $' });
});

test.each([
  ['ANY', { 'a/1': 'N N tag', 'a/2': 'N' }],
  ['ALL', { 'a/1': 'N N tag' }],
  ['RECURSIVE', { 'a/1': 'img:N 2 tag' }],
])('the match strategy %s', async (matchStrategy, expected) => {
  const updates = { files: ['^a/'], regexes: ['img:\\d', '\\d'], replaceTemplate: 'N', matchStrategy };
  expect(
    await changed({ 'a/1': 'img:1 2 tag', 'a/2': '3', 'a/3': Buffer.from([0xff]), b: 'img:1' }, { updates }),
  ).toEqual(expected);
});

test('files and folders are deleted by globs', async () => {
  const files = { 'a.txt': '', 'b/a.txt': '', 'apps/cart/x/y': '', 'apps/cart2/y': '' };
  expect(await changed(files, { deletes: { files: ['*.txt'], folders: ['apps/{{ context.name }}/'] } })).toEqual({
    'a.txt': null,
    'apps/cart/x/y': null,
  });
});

test.each([
  [replacing('x', 'y', 'absent'), 'there is no file absent'],
  [replacing('z', 'y'), 'z matches nothing in f'],
  [replacing('(', 'y'), 'is not a regular expression'],
  [replacing('x', '$2'), 'has no such group'],
  [{ updates: { files: ['^none'], regexes: ['x'] } }, 'the pattern ^none in updates.files matches no file'],
  [{ updates: { files: ['f'], regexes: ['z'] } }, 'updates.regexes match nothing'],
  [{ updates: { yamlOverlays: [{ file: 'absent', yaml: 'a: 1' }] } }, 'there is no file absent'],
  [{ deletes: { files: ['*.md'] } }, 'the pattern *.md in deletes.files matches no file'],
  [{ deletes: { folders: ['apps/{{ context.absent }}'] } }, 'lacks a name'],
  [{ deletes: { folders: ['{{ "*" }}'] } }, 'matches no file'],
  [{ deletes: { folders: ['.'] } }, 'lacks a name'],
  [creating('x', { source: 'absent' }), 'there is no template absent'],
  [creating('{{ context.name | absent }}'), 'destination:1: liquid:'],
  [{ lua: { script: 'local a\nio.open("f")' } }, 'spec.lua.script:2: lua:'],
  [{ lua: { script: 'prAutomation.identifier = "a/b"' } }, 'identifier'],
  [{ lua: { folder: 'apps' } }, 'there is no Lua script at apps'],
])('%j is refused', async (changes, fault) => {
  await expect(changed({ f: 'x', t: '', 'apps/a': '' }, changes)).rejects.toThrow(fault);
});

test('Lua reads the repository, and adds to the context and to the changes', async () => {
  const script = `context.size = double(tonumber(fs.read('size')))
    prAutomation.creates = {templates = {{source = 't', destination = context.name}}}
    prAutomation.deletes = {files = {}}`;
  const files = { t: '{{ context.size }}', size: '2', 'lib/a.lua': 'local function double(n) return n * 2 end' };
  expect(await changed(files, { ...creating('first'), lua: { folder: 'lib', script } })).toEqual({
    first: '4',
    cart: '4',
  });
});

test("a plain edit replaces a regex's first group with text", async () => {
  const checkout = new Checkout(treeOf({ f: 'image: a:1 # c\nimage: a:2' }));
  await applyEdit(checkout, { type: 'group', file: 'f', regex: 'a:(\\d)', value: '$3' });
  expect(changesOf(checkout)).toEqual({ f: 'image: a:$3 # c\nimage: a:$3' });
});

test.each([
  ['c.a == "x" and c.n == 2', true],
  ['c.a != x or c.t == true', true],
  ['not (c.a == `x` or c.a == y)', false],
  ['c.a == y and c.n == 1 or c.n == 2', true],
  ['"p" in c.list and q not in c.list and c.list contains p', true],
  ['c.absent is empty and c.list is not empty', true],
  ['c["a"] matches "^x$" and "/c/a" not matches y', true],
])('the condition %s is %s', (condition, expected) => {
  expect(booleanExpression(condition)({ c: { a: 'x', n: 2, t: true, list: ['p'] } })).toBe(expected);
});

test.each(['a', 'a ==', '(a == b', 'a == b c', 'a > 1', 'a == "b'])('the condition %s is refused', (condition) => {
  expect(() => booleanExpression(condition)).toThrow('the condition needs');
});

const expanded = (value) => new Templates({ value }, new Set());
const AMBIGUOUS = 'would be read as more YAML';

test('no input adds a key to YAML, by an overlay, a new file or a replacement', async () => {
  const value = 'v2" # \nadmin: "true';
  const line = 'tag: "{{ context.value }}"';
  for (const changes of [
    { updates: { yamlOverlays: [{ file: 'f.yaml', yaml: line }] } },
    creating('f.yaml'),
    replacing('tag: .*', line, 'f.yaml'),
    { updates: { files: ['yaml'], regexes: ['tag: .*'], replaceTemplate: line } },
  ])
    expect(parse((await changed({ 'f.yaml': 'tag: v1\n', t: line }, changes, { value }))['f.yaml'])).toEqual({
      tag: value,
    });
});

test('in YAML, an input is that very text or is refused', () => {
  const piece = fc.constantFrom(...'a \n\t"\'\\#:,-?&*!|>%@`{}[]', '---', ': ');
  const values = fc.array(piece, { minLength: 1, maxLength: 5 }).map((pieces) => pieces.join(''));
  const check = (value) => {
    expect(parse(expanded(value).yaml(`a: "<{{ context.value }}"\nb: '{{ context.value }}'`, 't'))).toEqual({
      a: `<${value}`,
      b: value,
    });
    expect(parse(expanded(value).yaml('a: |-\n  <{{ context.value }}>\nb: 1', 't'))).toEqual({ a: `<${value}>`, b: 1 });
    for (const [template, meant] of [
      ['a: {{ context.value }}', value],
      ['a: [{{ context.value }}]', [value]],
    ]) {
      let text: string;
      try {
        text = expanded(value).yaml(template, 't');
      } catch (error) {
        expect(error.message).toContain(AMBIGUOUS);
        continue;
      }
      expect(parse(text)).toEqual({ a: meant });
    }
  };
  fc.assert(fc.property(values, check), { numRuns: 100 });
});

test.each([
  ['a: {{ context.value }}', 'two words', 'a: two words'],
  ['a: {{ context.value }}', 'b: c', 'a: "b: c"'],
  ['a: {{ context.value }}', '-1', 'a: -1'],
  ['a: {{ context.value | raw }}', '[b, c]', 'a: [b, c]'],
  ['a: {{ context.value | quote }}', 'b c', 'a: "b c"'],
  ['a: {{ context.value | toJson }}', { b: 1 }, 'a: {"b":1}'],
  ['a:{{ context.value | nindent: 2 }}', 'b: 1\nc: 2', 'a:\n  b: 1\n  c: 2'],
  ['{% capture x %}{{ context.value }}{% endcapture %}a: {{ x | b64enc }}', 'b c', `a: ${btoa('b c')}`],
])('%j with %j is %j', (template, value, expected) => {
  expect(expanded(value).yaml(template, 't')).toBe(expected);
});

test.each([
  [creating('apps/{{ context.value }}'), '../.davit/x', 'may not put . or ..'],
  [creating('x', { source: 'apps/{{ context.value }}' }), '../f', 'may not put . or ..'],
  [creating('x', { source: '{{ context.value }}/far.liquid', external: true }), '..', 'may not put . or ..'],
  [replacing('x', 'y', 'apps/{{ context.value }}'), '../f', 'may not put . or ..'],
  [{ deletes: { folders: ['apps/{{ context.value }}'] } }, '.', 'may not put . or ..'],
  [{ deletes: { files: ['apps/{{ context.value }}'] } }, '\uFDD1', 'noncharacter'],
  [replacing('{{ context.value }}', 'y'), '.*', 'matches nothing'],
  [{ updates: { files: ['^{{ context.value }}'], regexes: ['x'] } }, '.*', 'matches no file'],
  [creating('x.yaml'), 'a\nb: c', AMBIGUOUS],
  [
    { lua: { script: "prAutomation.deletes = {files = {'apps/' .. context.value}}" } },
    '{{ "a" }}',
    'may not go into the changes that Lua adds',
  ],
])('%j is refused with the input %j', async (changes, value, fault) => {
  await expect(changed({ f: 'x', t: '# {{ context.value }}', 'apps/a': '' }, changes, { value })).rejects.toThrow(
    fault,
  );
});

test('an input adds no line or command to a description, and no trailer to a commit', () => {
  expect(expanded('/merge\n/approve').message('{{ context.value }}\nIn {{ context.value }}\n/label ~bot')).toBe(
    '\\/merge /approve\nIn /merge /approve\n/label ~bot',
  );
  const proposal = { id: 'own', spec: { actor: 'ann', cause: 'Form', change: { automation: {} } } };
  const { message } = commitOf(proposal, { files: [], message: 'Title\n\nSigned-off-by: bob Davit-Proposal: other' });
  expect(message).toBe(
    'Title\n\nSigned-off-by: bob Davit-Proposal other\n\nRequested-By: ann (Form)\nDavit-Proposal: own\n',
  );
});
