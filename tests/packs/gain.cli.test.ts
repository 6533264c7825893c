import * as fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { readFolder } from '../../runner/packs/fetch/folder.ts';
import { PACK_LIMITS } from '../../runner/packs/limits.ts';
import { examinePack } from '../../runner/packs/snapshot.ts';
import { summarizeRun } from '../../runner/stats/summarize.ts';
import { createFolder, WRITE_REVIEW } from '../support/project.ts';
import { createAuthor } from './support.ts';

let files = [];
let attached = { stdout: '' };

/** What a reader's sync finds, after an edit of the report. */
async function examine(edit) {
  const edited = files.map((file) => {
    if (file.path !== 'eval/report.json') return file;
    const report = JSON.parse(file.content);
    edit(report);
    return { ...file, content: Buffer.from(JSON.stringify(report)) };
  });
  const { snapshot, report } = await examinePack(
    { files: edited, notes: [], source: { kind: 'folder' } },
    createFolder(),
  );
  const { passed, graded, gain } = report ? summarizeRun(report) : {};
  const isFlagged = Object.values(snapshot.findings).some(({ status }) => status === 'fails');
  return { figures: [passed, graded, gain?.without.passed, gain?.without.graded], isFlagged };
}

beforeAll(async () => {
  const author = createAuthor({
    'agent.sh': `if [ "$TRIALBOOK_TRIAL" = 0 ] || [ -d .opencode -a "$TRIALBOOK_SCENARIO" = review ]; then ${WRITE_REVIEW}; else echo Fine. > review.md; fi`,
  });
  await author.run(['build']);
  await author.run(['eval', '--against', 'none']);
  attached = await author.run(['packs', 'attach', 'latest'], { reject: true });
  ({ files } = await readFolder(author.root, { project: { root: '/none', content: '/none' }, limits: PACK_LIMITS }));
});

test('a gain is worked out from trials, and one that is typed in is not shown', async () => {
  expect(attached.stdout).toMatch(/Gain: \+25 points .* Without it, 2\/4 passed/);
  expect(await examine(() => {})).toEqual({ figures: [3, 4, 2, 4], isFlagged: false });
  const typed = await examine((report) =>
    Object.assign(report, { base: undefined, without: { passed: 0, graded: 600 } }),
  );
  expect(typed.figures).toEqual([3, 4, undefined, undefined]);
});

const setVerdict = (trial, verdict, own = verdict) => {
  for (const check of trial.checks) if (check.verdict !== (own === 'error' ? 'pass' : own)) check.verdict = own;
  trial.verdict = verdict;
};
const EDITS = {
  flip: (trials, i) => (trials[i].verdict = trials[i].verdict === 'pass' ? 'fail' : 'pass'),
  pass: (trials, i) => setVerdict(trials[i], 'pass'),
  excuse: (trials, i) => setVerdict(trials[i], 'infra-error', 'error'),
  copy: (trials, i) => trials.splice(i, 1, { ...trials[1 - i], i }),
  drop: (trials, i) => trials.splice(i, 1),
  shorten(_trials, _i, report) {
    for (const side of [report.scenarios, report.base]) for (const { trials } of Object.values(side)) trials.pop();
    report.meta.config.trials = 1;
  },
};

test('an edit that changes a figure is flagged, even with its totals put right', async () => {
  const pick = (...choices) => fc.constantFrom(...choices);
  const property = fc.asyncProperty(
    pick(...Object.keys(EDITS)),
    pick('scenarios', 'base'),
    pick('review', 'strict'),
    pick(0, 1),
    async (edit, side, name, i) => {
      const { figures, isFlagged } = await examine((report) => {
        EDITS[edit](report[side][name].trials, i, report);
        for (const scenario of [report.scenarios, report.base].flatMap(Object.values)) {
          const count = (...verdicts) => scenario.trials.filter(({ verdict }) => verdicts.includes(verdict)).length;
          Object.assign(scenario, {
            passed: count('pass'),
            graded: count('pass', 'fail'),
            passRate: count('pass') / scenario.trials.length,
          });
        }
      });
      expect(isFlagged || String(figures) === '3,4,2,4').toBe(true);
    },
  );
  await fc.assert(property, { seed: 28, numRuns: 60 });
});
