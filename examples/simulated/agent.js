// A simulated agent, for trying experiments without an account. It asks no model and does no work: it draws whether it
// "succeeds" with a chance that depends on the instructions in its sandbox, and makes up a cost that grows with them.
import { createHash } from 'node:crypto';
import { appendFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';

const { TRIALBOOK_SCENARIO: scenario, TRIALBOOK_TRIAL: trial, TRIALBOOK_TRANSCRIPT: transcript } = process.env;
const skills = existsSync('.agents/skills')
  ? readdirSync('.agents/skills').map((name) => `.agents/skills/${name}/SKILL.md`)
  : [];
const text = ['AGENTS.md', ...skills].map((path) => (existsSync(path) ? readFileSync(path, 'utf8') : '')).join('');

// The planted truth: three sections help, one hurts, and the rest do nothing.
const CHANCES = {
  'fix-rounding': text.includes('whole cents') ? 0.97 : 0.1,
  'fix-failing-query': text.includes('make check') ? 0.97 : 0.15,
  'add-column': text.includes('Never edit a migration') ? 0.97 : 0.1,
  'small-diff': text.includes('better than you found it') ? 0.1 : 0.97,
};

const draws = createHash('sha256').update([scenario, trial, text].join('\n')).digest();
const succeeds = draws.readUInt32BE(0) / 2 ** 32 < (CHANCES[scenario] ?? 0.97);
const input = Math.round((6000 + 6 * text.length) * (0.75 + draws[4] / 512));
appendFileSync(
  transcript,
  `${JSON.stringify({ type: 'usage', input, output: 400, cost: input * 0.000003 + 0.006 })}\n`,
);
writeFileSync('outcome.txt', succeeds ? 'done\n' : 'wrong\n');
console.log('Simulated: no model was asked.');
