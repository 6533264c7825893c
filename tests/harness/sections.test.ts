import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { chooseSections } from '../../runner/experiment/ablation/sections.ts';
import { cutSections } from '../../runner/harness/sections/cut.ts';
import { listSections } from '../../runner/harness/sections/list.ts';
import { removeParts } from '../../runner/harness/sections/without.ts';
import { listInstructionFiles } from '../../runner/rules/instruction-files.ts';

const toFiles = (texts) =>
  Object.entries(texts).map(([path, text]) => ({ path, content: Buffer.from(text), executable: false }));
const toTexts = (files) => Object.fromEntries(files.map(({ path, content }) => [path, String(content)]));
const headingsOf = (text) => listSections(toFiles({ 'A.md': text })).map(({ heading }) => heading);

function cut(texts, ...headings) {
  const files = toFiles(texts);
  const sections = listSections(files);
  return toTexts(
    cutSections(
      files,
      sections,
      headings.map((name) => sections.findIndex(({ heading }) => heading === name)),
    ),
  );
}

const NESTED =
  '# Rules\n\n## Backend\n\nUse Go.\n\n### Testing\n\nRun go test.\n\n## Frontend\n\n### Testing\n\nRun vitest.\n\n## C#, `dotnet`\n\nNo.\n';

describe('sections', () => {
  test.each([
    ['a # in a fence or a comment', '# A\n\n```sh\n# not one\n```\n\n<!--\n# nor this\n-->\n\n# B\n\nb\n', ['A', 'B']],
    ['underlined headings', 'One\n===\na\n\nTwo\n---\nb\n', ['One', 'Two']],
    ['front matter', '---\nname: x\n# comment\n---\nBe kind.\n\n# A\n\na\n', ['Be kind.', 'A']],
    ['a title with nothing of its own', NESTED, ['Backend', 'Testing', 'Testing', 'C#, `dotnet`']],
    ['a heading that is the rule', '## Never push\n## Always test\n', ['Never push', 'Always test']],
    ['a heading in a list or a quote', '# A\n\n- # no\n\n> # no\n\n# B\n\nb\n', ['A', 'B']],
    ['no headings', 'First\nparagraph.\n\n- one\n  - nested\n- two\n\n1. three\n', ['First', 'one', 'two', 'three']],
    ['one title over a list', '# Rules\n\n- one\n- two\n', ['one', 'two']],
    ['only imports', '# Memory\n\n@AGENTS.md\n', []],
    ['a BOM and CRLF', '\ufeff# A\r\n\r\na\r\n# B\r\nb', ['A', 'B']],
    ['UTF-16', Buffer.from('\ufeff# A\r\na\r\n# B\r\nb', 'utf16le'), ['A', 'B']],
  ])('of a file with %s', (_, text, headings) => {
    expect(headingsOf(text)).toEqual(headings);
  });

  const HARNESS = {
    '.claude/rules/go.md': '# A\na\n# B\nb\n',
    '.claude/settings.json': '{}',
    '.claude/skills/ship/SKILL.md': '---\nname: ship\n---\n# Steps\na\n# Mistakes\nb\n',
    '.claude/skills/ship/notes.md': 'More.\n',
    'CLAUDE.md': '# Style\n\nTabs.\n\n@docs/more.md\n\n# Tests\n\nRun them.\n',
    'docs/more.md': '# Names\n\nShort.\n',
  };

  test('are whole skills and rules, unless --file names them', () => {
    const list = (only) => listSections(toFiles(HARNESS), only).map(({ kind, heading }) => `${kind} ${heading}`);
    expect(list()).toEqual(['text Style', 'text Tests', 'text Names', 'file go', 'skill ship']);
    expect(list(['.claude/skills/ship/SKILL.md'])).toEqual(['text Steps', 'text Mistakes']);
  });

  test('leave with their folder, and without their imports', () => {
    expect(cut(HARNESS, 'ship', 'go', 'Style')).toEqual({
      '.claude/settings.json': '{}',
      'CLAUDE.md': '@docs/more.md\n# Tests\n\nRun them.\n',
      'docs/more.md': HARNESS['docs/more.md'],
    });
  });

  test('keep the headings above them', () => {
    expect(cut({ 'A.md': NESTED }, 'Backend')['A.md']).toBe(NESTED.replace('Use Go.\n\n', ''));
    expect(cut({ 'A.md': NESTED }, 'Backend', 'Testing')['A.md']).toBe(
      NESTED.replace(/## Backend.*(?=## Frontend)/s, ''),
    );
  });

  test('put each rule in exactly one of two halves', async () => {
    const shapes = ['# H', '## H', '### H', '- R', '1. R', 'R', '```\n# R\n```', '> R', '---', '@a.md', '<!-- c -->'];
    const property = fc.property(
      fc.array(fc.constantFrom(...shapes), { maxLength: 14 }),
      fc.array(fc.boolean()),
      (blocks, coins) => {
        const text = `Start.\n\n${blocks.map((block, at) => block.replace('R', `rule-${at};`)).join('\n\n')}\n`;
        const files = toFiles({ 'A.md': text });
        const sections = listSections(files);
        const halves = [true, false].map((side) =>
          cutSections(
            files,
            sections,
            [...sections.keys()].filter((at) => Boolean(coins[at]) === side),
          ),
        );
        const listRules = (some) => (some.match(/rule-\d+;/g) ?? []).sort();
        expect(listRules(halves.map((half) => half[0].content).join())).toEqual(listRules(text));
        expect(cutSections(files, sections, [])).toEqual(files);
      },
    );
    await fc.assert(property, { seed: 9, numRuns: 300 });
  });
});

describe('without=', () => {
  const files = toFiles({ 'A.md': NESTED, 's/ship/SKILL.md': 'a', 's/ship/run.sh': 'b' });
  const remove = (spec) => toTexts(removeParts(files, [spec]));

  test.each(['A.md#Backend', './A.md#backend', 'A.md### Backend ', 'A.md#Rules > Backend'])(
    '%s takes the subsections too',
    (spec) => {
      expect(remove(spec)['A.md']).toBe(NESTED.replace(/## Backend.*(?=## Frontend)/s, ''));
    },
  );

  test.each(['A.md#C#, `dotnet`', 'A.md#c-dotnet'])('%s names a heading with signs', (spec) => {
    expect(remove(spec)['A.md']).toBe(NESTED.replace(/## C#.*/s, ''));
  });

  test.each(['s/ship', 's/ship/', 's\\ship\\SKILL.md'])('%s takes the whole skill', (spec) => {
    expect(Object.keys(remove(spec))).toEqual(['A.md']);
  });

  test.each([
    ['a.md', 'the harness has no file "a.md"', 'Did you mean "A.md"?'],
    ['A.md#Bakend', 'A.md has no heading "Bakend"', 'Did you mean "Backend"?'],
    [
      'A.md#Testing',
      'A.md has that heading at lines 7 and 13',
      'Add the heading above it, as in "A.md#Frontend > Testing".',
    ],
  ])('%s is refused', (spec, message, next) => {
    expect(() => remove(spec)).toThrow(
      expect.objectContaining({
        diagnostics: [expect.objectContaining({ message: `without=${spec}: ${message}`, next })],
      }),
    );
  });
});

test.each([
  ['CR alone', (text) => text.replaceAll('\n', '\r')],
  ['a stray NUL', (text) => text.replace('No.', 'No.\0')],
])('a file with %s is split and cut as a clean one is', (_, save) => {
  const read = (text) => [
    headingsOf(text),
    cut({ 'A.md': text }, 'C#, `dotnet`'),
    toTexts(removeParts(toFiles({ 'A.md': text }), ['A.md#Backend', 'A.md#C#, `dotnet`'])),
  ];
  expect(read(save(NESTED))).toEqual(read(NESTED));
});

describe('instructions that are linked to two places', () => {
  const text = '# A\n\na\n\n# B\n\nb\n';
  const skills = ['.agents/skills/tax', '.claude/skills/tax', '.claude/skills/vat'].map((folder) => [
    `${folder}/SKILL.md`,
    'Add.\n',
  ]);
  const files = toFiles({ 'AGENTS.md': text, 'CLAUDE.md': text, 'app/AGENTS.md': text, ...Object.fromEntries(skills) });
  const rest = {
    'AGENTS.md': '# B\n\nb\n',
    'CLAUDE.md': '# B\n\nb\n',
    'app/AGENTS.md': text,
    '.claude/skills/vat/SKILL.md': 'Add.\n',
  };

  test('leave an arm together', () => {
    expect(toTexts(removeParts(files, ['CLAUDE.md#A', '.agents/skills/tax']))).toEqual(rest);
  });

  test('lose a whole file only with its links', () => {
    const linked = files.map((file) => (file.path === 'CLAUDE.md' ? { ...file, linksTo: 'AGENTS.md' } : file));
    const count = (some, spec) => files.length - removeParts(some, [spec]).length;
    expect([count(files, 'AGENTS.md'), count(linked, 'AGENTS.md'), count(linked, 'CLAUDE.md')]).toEqual([1, 2, 1]);
  });

  test('are one section of an ablation', () => {
    const sections = chooseSections(files);
    expect(sections.map(({ heading }) => heading)).toEqual(['A', 'B', 'A', 'B', 'tax', 'vat']);
    expect(toTexts(cutSections(files, sections, [0, 4]))).toEqual(rest);
  });

  test('count once toward the rules, under the name that they quote', () => {
    expect(listInstructionFiles(files, ['CLAUDE.md', 'AGENTS.md'])).toHaveLength(4);
    expect(listInstructionFiles(files, ['CLAUDE.md']).map(({ path }) => path)).toEqual([
      'CLAUDE.md',
      'app/AGENTS.md',
      '.agents/skills/tax/SKILL.md',
      '.claude/skills/vat/SKILL.md',
    ]);
  });
});
