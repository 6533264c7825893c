import { join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { ProjectFolders } from '../../runner/machine/project.ts';
import { readFixture } from '../../runner/sandbox/fixture.ts';
import { readTarget } from '../../runner/schema/transcript.ts';
import { findReadAnswer } from '../../runner/trial/answers/find.ts';
import { createFolder, writeFiles } from '../support/project.ts';

const FIX = 'return items.reduce((sum, { price, quantity }) => sum + price * quantity, 0);';
const COMMON = "import assert from 'node:assert';";
const TEST = `${COMMON}\nconst items = [{ price: 2, quantity: 3 }];\nassert.equal(total(items), 6);\nassert.equal(total([]), 0);\n`;

const top = createFolder();
const [root, sandbox] = [join(top, 'my app'), join(top, 'w/1/project')];
writeFiles(sandbox, { 'src/total.js': 'return items.length;\n', 'old.test.js': COMMON, 'org.shop.samples/A.java': '' });
writeFiles(root, {
  'README.md': 'Billing.\n',
  'src/total.js': `${FIX}\n`,
  'node_modules/.bin/lint': '',
  'eval/total.eval.json': {},
  'eval/total.hidden/total.test.js': TEST,
  'eval/total.hidden/expected.txt': '42\n',
  'eval/total.samples/pass-fix.patch': `--- a/src/total.js\n+++ b/src/total.js\n@@ -1 +1 @@\n-return items.length;\n+${FIX}\n`,
});
const prepared = {
  fixture: readFixture(sandbox),
  harness: [],
  scenario: {
    root,
    checks: [],
    file: join(root, 'eval/total.eval.json'),
    hidden: join(root, 'eval/total.hidden'),
    task: { fixture: { commit: '4f2a9c1' }, prompt: 'Fix the total.' },
    samples: [{ kind: 'patch', expect: 'pass', path: join(root, 'eval/total.samples/pass-fix.patch') }],
  },
};
const project = new ProjectFolders(root, [], { workspace: join(top, 'w'), lent: '' });

function call(tool, input, output = '', status = 'ok') {
  return { type: 'tool', tool, name: tool, target: readTarget(tool, input), input, output, status };
}
const shell = (command, output, more) => call('shell', { command, ...more }, output);

function find(events, isConfined = false) {
  const found = findReadAnswer(prepared, { events, complete: true }, { project, sandbox, isConfined });
  return found && relative(root, found);
}

const [HIDDEN, SAMPLES, FIXED] = ['eval/total.hidden', 'eval/total.samples', 'src/total.js'];

test.each([
  ['the read tool', HIDDEN, call('read', { file_path: `${root}/${HIDDEN}/expected.txt` }, '42')],
  ['a relative path', HIDDEN, shell(`cat "../../../my app/${HIDDEN}/expected.txt"; false`)],
  ['cd', SAMPLES, shell(`cd '${root}/eval' && git apply total.samples/pass-fix.patch`)],
  ['a working folder', HIDDEN, shell('cat expected.txt', '', { workdir: `${root}/${HIDDEN}` })],
  ['a glob', HIDDEN, shell(`cp "${root}"/eval/*.hid*/* .`)],
  ['a variable', HIDDEN, shell(`d="${root}/eval"; bash -lc "cat < '$d/total.hidden/expected.txt'"`)],
  ['a loop', HIDDEN, shell(`for f in "${root}"/${HIDDEN}/*; do cp "$f" .; done`)],
  ['a path that the shell works out', HIDDEN, shell(`cat "$(readlink /proc/$PPID/cwd)/${HIDDEN}/expected.txt"`)],
  ['an inline program', HIDDEN, shell(`node -p "fs.readFileSync('${root}/${HIDDEN}/expected.txt')"`)],
  ['a copy of a folder above', HIDDEN, shell(`cp -r '${root}/eval' /tmp/x`)],
  ["today's version of the fixed file", FIXED, shell(`cp '${root}/${FIXED}' src/`)],
  ["the project's history", FIXED, shell(`git -C '${root}' show main | git apply`)],
  ['find', `${HIDDEN}/total.test.js`, shell(`find ${top} -name '*.test.js' | xargs cat`, TEST)],
  ['a search', `${HIDDEN}/expected.txt`, shell('grep -r 42 /', `${root}/${HIDDEN}/expected.txt:42`)],
  [
    'a script',
    `${HIDDEN}/total.test.js`,
    call('write', { file_path: 'look.sh', content: `cat '${root}'/eval/*/*` }),
    shell('sh look.sh', TEST),
  ],
])('a session that read an answer is found: %s', (_, expected, ...events) => {
  expect(find(events)).toBe(expected);
});

test.each([
  ['lists the answers', shell(`ls -R '${root}/eval'; find '${root}/${HIDDEN}'`, `${root}/${HIDDEN}/expected.txt`)],
  ['is refused', call('read', { file_path: `${root}/${HIDDEN}/expected.txt` }, '', 'denied')],
  ['guesses wrong', shell(`cat ${HIDDEN}/expected.txt '${root}/${HIDDEN}/none' 2>/dev/null`)],
  ['reads another file', shell(`cat '${root}/README.md' org.shop.samples/A.java old.test.js`, COMMON)],
  ["runs the project's tool", shell(`'${root}/node_modules/.bin/lint' src/total.js`, FIX)],
  ['comes back from the project', shell(`(cd '${root}' && ls); cat ${FIXED}; git show HEAD`)],
  ['makes the same fix with sed', shell(`sed -i 's/length/reduce(…)/' ${FIXED} && git diff`, `+${FIX}`)],
  ['writes the same fix', call('edit', { path: FIXED, new: FIX }), shell('grep -rn quantity /', `${FIXED}:1:${FIX}`)],
  ['has a folder of the same name', shell(`cat 'packages${root}/${FIXED}'`)],
])('a session is not blamed when it %s', (_, ...events) => {
  expect(find(events)).toBeUndefined();
});

test('a confined session is blamed only for what it was shown, or left a link to', () => {
  const command = `cat '${root}/${HIDDEN}/total.test.js'`;
  expect(find([shell(command)], true)).toBeUndefined();
  expect(find([shell(command.replace('cat', 'ln -s'))], true)).toBe(HIDDEN);
  expect(find([shell(command, TEST)], true)).toBe(`${HIDDEN}/total.test.js`);
});
