// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are HCL and shell
import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { masker } from '../../lib/base/mask.ts';
import { Templates } from '../../lib/features/proposals/templates.ts';

/** `V` stands for the input. */
const made = (file, template, value, secrets = new Set()) =>
  new Templates({ value }, secrets).file(template.replace(/\bV\b/g, '{{ context.value }}'), 'template', file);

const through = (filter) => `{{ context.value | ${filter} }}`;

test.each([
  ['a.tf', 'a = "V"', 'x"\n${file("k")} %{if}', 'a = "x\\"\\n\\u0024{file(\\"k\\")} \\u0025{if}"'],
  ['a.tf', 'a = "V{x}" # "\nb = "$V"', '{$', 'a = "\\u007b\\u0024{x}" # "\nb = "$\\u007b\\u0024"'],
  ['a.tf', 'a = "${f("}", "V")}"', '"', 'a = "${f("}", "\\"")}"'],
  ['a.tf', 'module "V" { a = module.V.id }', 'my-db', 'module "my-db" { a = module.my-db.id }'],
  ['a.tfvars', 'a = V', '1.5', 'a = 1.5'],
  ['a.hcl', `a = ${through('toJson')}`, ['${b}'], 'a = ["\\u0024{b}"]'],
  ['a.hcl', `a = ${through('quote')}`, '${b}', 'a = "\\u0024{b}"'],
  ['a.tf', 'a = <<-EOT\n  "V\n  EOT\nb = "V"', 'c d', 'a = <<-EOT\n  "c d\n  EOT\nb = "c d"'],
  ['a.tf', `a = ${through('raw')}`, 'f(var.b)', 'a = f(var.b)'],
  ['a.toml', `# it's\na = "V"`, '"\n[b]\\', `# it's\na = "\\"\\n[b]\\\\"`],
  ['a.toml', "a = 'V'", 'C:\\"', `a = 'C:\\"'`],
  ['a.sh', 'echo V', 'v1.2/b', 'echo v1.2/b'],
  ['run', '#!/usr/bin/env bash\necho V', 'a; b', "#!/usr/bin/env bash\necho 'a; b'"],
  ['a.sh', `echo ${through('quote')}`, '$(b)', 'echo "\\$(b)"'],
  ['a.sh', 'echo {% echo context.value %} {% cycle context.value %}', '`b`', "echo '`b`' '`b`'"],
  ['.env', 'A=V', 'https://example.com/a', 'A=https://example.com/a'],
  ['.env.prod', "A='V'", 'p$a "s`', `A='p$a "s\`'`],
  ['README.md', '# V', "Ann's shop (new!)", "# Ann's shop (new!)"],
  ['Dockerfile', 'FROM V', 'café/a:1.2@sha256:0f', 'FROM café/a:1.2@sha256:0f'],
  ['a.py', `a = ${through('toJson')}`, ['b c'], 'a = ["b c"]'],
  ['a.py', `a = ${through('toJson | raw')}`, "it's", `a = "it's"`],
  ['a.yaml', `a: ${through('squote')}`, "b', c: 'd", "a: 'b'', c: ''d'"],
  ['a.yaml', `a: ${through('toJson | b64enc')}`, 1, 'a: MQ=='],
])('in %s, %j with %j is %j', (file, template, value, expected) => {
  expect(made(file, template, value)).toBe(expected);
});

test.each([
  ['a.tf', 'a = V', 'var.password'],
  ['a.tf', 'a = "${ V }"', 'file("k")'],
  ['a.tf', '# V', 'a\nb = 1'],
  ['a.tf', '/* V */', '*/ b = 1 /*'],
  ['a.tf', 'a = <<EOT\nV\nEOT\n', '${b}'],
  ['a.tf', 'a = <<EOT\nV\nEOT\n', 'EOT'],
  ['a.tf', through('nindent: 2'), 'b = 1'],
  ['a.tf.json', '{"a": "V"}', '${b}'],
  ['a.toml', 'a = V', '1\nb = 2'],
  ['a.toml', "a = 'V'", "'"],
  ['a.sh', 'echo "$V"', '(b)'],
  ['a.sh', 'echo "\\{{ context.value }}"', '"; b'],
  ['a.sh', 'echo `a V`', 'b; c'],
  ['a.sh', 'echo $((1 + V))', 'a[$(b)]'],
  ['a.sh', "cat <<'EOF'\nV\nEOF\n", 'a\nEOF\nb'],
  ['.env', 'A=V', 'a\nB=1'],
  ['.env', 'A=V', 'a b'],
  ['.env', 'A="V"', '${B}'],
  ['README.md', 'V', '<img>'],
  ['Dockerfile', 'RUN a V', '`b`'],
  ['Makefile', 'A = V', '$(shell b)'],
  ['a.py', 'a = "V"', '" + b + "'],
])('in %s, %j refuses %j', (file, template, value) => {
  expect(() => made(file, template, value)).toThrow(/could be read as code or structure.*\| raw/);
});

test('a shell prints any input as it was given, wherever the script has it', () => {
  const piece = fc.constantFrom(...'a \n"\'\\$`#;&|(){}*~<', '$(echo b)', '${0}');
  const script = `# It's "a test\ncat <<E >/dev/null\n'\nE\nprintf '%s\\0' V "V" 'V' ${through('squote')} "$(case a in a) printf %s "V." ;; esac)"`;
  fc.assert(
    fc.property(fc.array(piece, { minLength: 1 }), (pieces) => {
      const value = pieces.join('');
      const printed = execFileSync('sh', ['-c', made('a.sh', script, value)], { encoding: 'utf8' });
      expect(printed.split('\0')).toEqual([value, value, value, value, `${value}.`, '']);
    }),
    { numRuns: 40 },
  );
});

test('a secret is masked in its escaped form too', () => {
  const secrets = new Set(['pa$$word']);
  const text = made('a.sh', 'a="V"', 'pa$$word', secrets);
  expect(masker(secrets)(text)).toBe('a="***"');
});
