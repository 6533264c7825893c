import { expect, test } from 'vitest';
import { findSkills } from '../../runner/schema/transcript.ts';

const FOLDER = '.agents/skills/audit';
const FILE = `${FOLDER}/SKILL.md`;
const TEXT = '---\nname: audit\ndescription: About audits.\n---\nCheck the totals.\n';

function listLoaded(cmd, { output = TEXT, status = 'ok', workdir, isHarness } = {}) {
  const call = { tool: 'shell', target: cmd.slice(0, 1000), input: { cmd, workdir }, output, status };
  const { names, isLoaded } = findSkills(call, isHarness);
  return isLoaded ? names : [];
}

test.each([
  [`cat ${FILE}`, { output: '' }],
  [`sed -n '20,80p' "<sandbox>/${FILE}"`, { output: 'Check the totals.' }],
  [`cd ${FOLDER} && cat SKILL.md`],
  ['cd .agents; cd skills/audit; head -200 ./SKILL.md'],
  ['cat SKILL.md', { workdir: FOLDER }],
  ['cat ../audit/SKILL.md', { workdir: '.agents/skills/other' }],
  [`bash -lc 'cat ${FILE}'`],
  [`/bin/cat < ${FILE}`],
  ['cat .agents/skills/*/SKILL.md'],
  [`cat ${FOLDER}/*`],
  ['for f in .agents/skills/*/SKILL.md; do cat "$f"; done'],
  ['find .agents -name SKILL.md -exec cat {} +'],
  ['ls .agents/skills/*/SKILL.md | xargs cat'],
  [`python3 -c "print(open('${FILE}').read())"`],
  [`nl -ba ${FILE} | sed -n 1,200p`, { output: TEXT.replace(/^(?=.)/gm, '     1\t') }],
  [`cat ${FILE} && npm test`, { status: 'error', output: `${TEXT}1 failing`.replaceAll('\n', '\r\n') }],
  [`cat ${FILE} && false && cat .agents/skills/other/SKILL.md`, { status: 'error' }],
  [`echo ${'word '.repeat(300)}; cat ${FILE}`],
  ['cat kit/audit/SKILL.md', { isHarness: (path) => path === 'kit/audit/SKILL.md' }],
])('%s loads the skill', (cmd, more) => {
  expect(listLoaded(cmd, more)).toEqual(['audit']);
});

test.each([
  ['cat docs/audit/SKILL.md || true', { output: 'cat: docs/audit/SKILL.md: No such file or directory' }],
  ['cat docs/audit/SKILL.md || true'],
  [`cat ${FILE} 2>/dev/null || true`, { output: '' }],
  [`cat <<EOF\ncat ${FILE}\nEOF`, { output: `cat ${FILE}` }],
  [`cat > notes.md <<'EOF'\ncat ${FILE}\nEOF`, { output: '' }],
  [`tee ${FILE} <<EOF\n${TEXT}EOF`],
  [`echo "run; cat ${FILE}"`, { output: `run; cat ${FILE}` }],
  [`cat ${FILE} > copy.md`, { output: '' }],
  [`cat ${FILE} | wc -l`, { output: '5' }],
  [`false && cat ${FILE}`, { status: 'error', output: '' }],
  [`grep name: ${FILE}`, { output: 'name: audit' }],
  [`ls ${FILE}`, { output: FILE }],
  ['cat docs/*.md'],
  [`cat ${FILE}`, { status: 'denied', output: '' }],
])('%s loads none', (cmd, more) => {
  expect(listLoaded(cmd, more)).toEqual([]);
});

test("a skill goes by its folder's name and by its own, and a glob loads each that it prints", () => {
  expect(listLoaded('cat .agents/skills/v2/SKILL.md; ls')).toEqual(['v2', 'audit']);
  const output = `${TEXT}---\n\nA rule.\n${TEXT.replace('audit', 'ship')}`;
  expect(listLoaded('cat .agents/skills/*/SKILL.md', { output })).toEqual(['audit', 'ship']);
});
