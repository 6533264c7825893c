import * as fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { describe, expect, test } from 'vitest';
import { formatJunit } from '../../../runner/cli/output/junit.ts';
import { escapeMarkdown, formatMarkdown } from '../../../runner/cli/output/markdown.ts';
import { listWarnings } from '../../../runner/cli/output/warnings.ts';
import { summarizeRun } from '../../../runner/stats/summarize.ts';
import { compareRuns } from '../../../runner/wording/notes.ts';
import { SEEDED } from '../../stats/counts.ts';
import { makeReport } from '../../stats/reports.ts';
import { parseJunit } from './projects.ts';

const HOSTILE =
  '</failure>]]><img src=x> [a](javascript:b) ![c](https://example.org/d) | `e` \x1b[31m\0\uffff\ud800\n# f';
const markdown = new MarkdownIt({ html: true, linkify: true });
const outcomeOf = (report, more) => ({ report, summary: summarizeRun(report), gates: [], warnings: [], ...more });
const hostileReport = () => makeReport({ [HOSTILE]: { trials: 'of', each: { error: HOSTILE } } }, { label: HOSTILE });

describe('JUnit', () => {
  test('an outage is an error, a timeout a failure, and a trial that never ran is skipped', () => {
    const report = makeReport({ review: 'pftbos' }, { meta: { config: { trials: 7 } } });
    const suites = parseJunit(formatJunit(outcomeOf(report)));
    const totals = { tests: '7', failures: '3', errors: '1', time: '8.500' };
    expect(suites).toMatchObject({ ...totals, testsuite: [{ name: 'review', ...totals, skipped: '2' }] });
    const { testcase } = suites.testsuite[0];
    const tags = testcase.map((one) => ['failure', 'error', 'skipped'].find((tag) => tag in one));
    expect(tags).toEqual([undefined, 'failure', 'failure', 'failure', 'error', 'skipped', 'skipped']);
    expect(testcase[1].failure.message).toBe('Failed: review.md never mentions "quantity".');
  });

  test('a gate that did not pass is a case, though no trial failed', () => {
    const gates = [0, 1, 3].map((status) => ({ flag: '--min-pass-rate', status, message: `Status ${status}.` }));
    const suites = parseJunit(formatJunit(outcomeOf(makeReport({ review: 'p' }), { gates })));
    expect(suites).toMatchObject({ tests: '3', failures: '1', errors: '1' });
    expect(suites.testsuite[1]).toMatchObject({
      name: 'gates',
      testcase: [{ failure: { message: 'Status 1.' } }, { error: { message: 'Status 3.' } }],
    });
  });

  test("another shard's trials are not this one's skips", () => {
    const report = makeReport({ review: 'p' }, { shard: { index: 1, count: 3 }, meta: { config: { trials: 3 } } });
    expect(parseJunit(formatJunit(outcomeOf(report)))).toMatchObject({ testsuite: [{ tests: '1', skipped: '0' }] });
  });

  test('untrusted text stays text, in characters that XML allows', () => {
    const xml = formatJunit(outcomeOf(hostileReport()));
    expect(parseJunit(xml).testsuite[0].testcase[0].error['#text']).toContain('</failure>]]><img src=x>');
    expect(xml.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Cs}\uffff]/u);
  });
});

describe('Markdown', () => {
  test('untrusted text makes no element, in a table, a heading, a list or a patch', () => {
    const report = hostileReport();
    const harnessDiff = [{ path: HOSTILE, change: 'added', patch: '@@ -0,0 +1,2 @@\n ```\n ````\n <img src=x>\n' }];
    const comparison = { ...compareRuns(summarizeRun(hostileReport()), summarizeRun(report)), harnessDiff };
    const html = markdown.render(formatMarkdown(outcomeOf(report, { comparison })));
    const tags = new Set(html.match(/(?<=<)\w+/g));
    expect([...tags].sort().join(' ')).toBe('code h2 h3 h4 li p pre strong table tbody td th thead tr ul');
    expect(html).toMatch(/<td>&lt;\/failure&gt;[^<]* # f<\/td>\n<td[^>]*>0\/1</);
  });

  test('any text renders as itself', async () => {
    const pieces = [...'\\`*_[]()|~#$<>&!-+=. a1', '://', 'www.', '&amp;', '1.', 'https'];
    await fc.assert(
      fc.property(fc.array(fc.constantFrom(...pieces), { minLength: 1 }), (parts) => {
        const text = parts.join('').trim();
        fc.pre(text !== '');
        expect(new MarkdownIt({ html: true }).render(escapeMarkdown(text))).toBe(
          `<p>${markdown.utils.escapeHtml(text)}</p>\n`,
        );
      }),
      { ...SEEDED, numRuns: 2000 },
    );
  });

  test("a summary stays under GitHub's limit, and says that it was cut", () => {
    const scenarios = Array.from({ length: 2000 }, (_, n) => [
      `s${n}`,
      { trials: 'o', each: { error: 'x'.repeat(900) } },
    ]);
    const text = formatMarkdown(outcomeOf(makeReport(Object.fromEntries(scenarios))));
    expect(Buffer.byteLength(text)).toBeLessThan(1024 * 1024);
    expect(text.endsWith('The rest was cut for size: see the report.\n')).toBe(true);
  });
});

test('a warning of many trials is said once', () => {
  const each = { budgetUnmonitored: true };
  const report = makeReport({ a: { trials: 'pp', each }, b: { trials: 'p', each } });
  expect(listWarnings(report).map(({ message }) => message)).toEqual([
    'The host reported no usage, so the token limit was not enforced (3 trials of a and b)',
  ]);
});

test.each([
  [5, true],
  [6, false],
])('of %i new files of the harness, a summary shows the lines: %s', (count, isShown) => {
  const [base, report] = [makeReport({ review: 'p' }), makeReport({ review: 'p' })];
  const harnessDiff = Array.from({ length: count }, (_, n) => ({
    path: `${n}.md`,
    change: 'added',
    patch: '@@ -0,0 +1 @@\n+New words\n',
  }));
  const comparison = { ...compareRuns(summarizeRun(base), summarizeRun(report)), harnessDiff };
  const text = formatMarkdown(outcomeOf(report, { comparison }));
  expect([text.includes('4.md'), text.includes('New words')]).toEqual([true, isShown]);
});

test('each limit that stopped trials has a line of its own', () => {
  const report = makeReport({ review: 'bb' });
  report.scenarios.review.trials[1].limit = 'turns';
  expect(formatMarkdown(outcomeOf(report))).toMatch(/token limit.*limit on model calls/s);
});
