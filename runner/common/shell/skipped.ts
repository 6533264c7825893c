import { escapePattern } from '../pattern.ts';
import type { ShellCommand } from './commands.ts';

/** Programs that seldom fail, and then say so under their own name. Git does not, and is trusted. */
const ROUTINE = new Set(
  `. : cat cd chmod cp echo export git head ls mkdir mv nvm printf pushd pwd rm sed set sleep source tail tee touch true
  unset wc`.split(/\s+/),
);

const TEST_RUNNER =
  /^((npx|uv run|poetry run|python3? -m) )?(pytest|unittest|jest|vitest|mocha|ava)( |$)|^(p?npm|yarn|bun|go|cargo)( run)? test( |$)/;

/** How each of those ends its output. */
const TEST_SUMMARY =
  /\d+ (pass|fail)|\d+ (tests?|errors?) (passed|failed|in [\d.]+s)|no tests ran|^(ok|FAIL|PASS|\?)\s|^\W*(tests?|pass)\b:? +\d|^test result:|duration_ms|^Ran all test|^ *Duration +\d|at Context\./im;

/**
 * Whether a failed call may have ended before this command, as `npm run lint && npm test` may. It did not if its output
 * speaks of the command, as npm's `> shop@1.0.0 test` does.
 */
export function mayBeSkipped(
  { guards, words }: ShellCommand,
  { status, output = '' }: { status: string; output?: string },
): boolean {
  if (status !== 'error') return false;
  const says = (pattern: string): boolean => new RegExp(`(?<![\\w./-])${pattern}`).test(output);
  // Bash's `source` names only the file.
  const complains = (program: string): boolean =>
    says(`${escapePattern(program)}:`) || (['.', 'source'].includes(program) && says('No such file or directory\\s*$'));
  if (guards.every((program) => ROUTINE.has(program) && !complains(program))) return false;
  const name = words.findLast((word, at) => at < 3 && /^[a-z][\w:-]*$/.test(word));
  if (hasSummary(words, output)) return false;
  // An earlier use of the same program would be named too.
  return !name || guards.includes(name) || !says(`${escapePattern(name)}(?![\\w./])`);
}

/**
 * Whether the output shows that `&&` stopped before this command, though what followed, such as `| tail`, hid the failure.
 * npm and pnpm announce each script, make names the target that failed, and a test runner ends with a summary.
 */
export function seemsSkipped({ needs = [], words, argv, outputs, isTailed }: ShellCommand, output = ''): boolean {
  if (needs.length === 0) return false;
  const shows = (line: string, script?: string): boolean =>
    script !== undefined && new RegExp(`^${line}${escapePattern(script)}(\\s|\\]|$)`, 'm').test(output);
  const isAnnounced = (some: string[]): boolean => shows('> (\\S+ )?', nameScript(some));
  if (needs.some(([program, target]) => program === 'make' && shows('make: \\*{3} \\[(\\S+ )?', target))) return true;
  const isQuiet = outputs.length > 0 || argv.some((word) => /^(-s|--silent|--loglevel)/.test(word));
  if (isQuiet || isAnnounced(words) || hasSummary(words, output)) return false;
  if (!isTailed && nameScript(words) !== undefined && needs.some(isAnnounced)) return true;
  const mayFail = needs.some(([program = 'true']) => !ROUTINE.has(program));
  return mayFail && TEST_RUNNER.test(words.join(' ')) && /(?<!\b0 )\berror|not found/i.test(output);
}

function hasSummary(words: string[], output: string): boolean {
  return TEST_RUNNER.test(words.join(' ')) && TEST_SUMMARY.test(output);
}

function nameScript([program = '', action, name]: string[]): string | undefined {
  if (!/^p?npm$/.test(program)) return undefined;
  return action === 'run' ? name : /^(test|lint|build)$/.test(action ?? '') ? action : undefined;
}
