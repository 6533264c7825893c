import { expect, test } from 'vitest';
import { fingerprintFiles } from '../../runner/harness/fingerprints.ts';
import { listFindings } from '../../runner/packs/findings/findings.ts';
import { matchHarness } from '../../runner/packs/findings/harness.ts';
import { makeReport } from '../stats/reports.ts';

const file = (path, text = path) => ({ path, content: Buffer.from(text), executable: false });
const [SKILL, NOTES] = [file('skills/tax/SKILL.md'), file('CLAUDE.md')];
const SHIPPED = { sourceFingerprint: 'v1:0', inputs: [], hasUnreadable: false, prompts: [] };

test.each([
  ['as it was', [SKILL, NOTES], 'unknown'],
  ['with other words', [SKILL, file('CLAUDE.md', 'Other.')], 'fails'],
  ['no more', [SKILL], 'fails'],
])('a run had a file that trials no longer get, and the pack has it %s', (_, shipped, status) => {
  const files = [SKILL, NOTES].map(({ path }) => ({ path, file: path, state: 'whole' }));
  const report = makeReport({}, { harness: { fingerprint: fingerprintFiles([SKILL, NOTES]), files } });
  const match = matchHarness(report, (path) => Buffer.from(path), shipped, [SKILL]);
  expect(listFindings(report, SHIPPED, match).current.status).toBe(status);
});
