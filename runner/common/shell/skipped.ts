import { escapePattern } from '../pattern.ts';
import type { ShellCommand } from './commands.ts';

/** Programs that seldom fail, and then say so under their own name. Git does not, and is trusted. */
const ROUTINE = new Set(
  `. : cat cd chmod cp echo export git head ls mkdir mv nvm printf pushd pwd rm sed set sleep source tail tee touch true
  unset wc`.split(/\s+/),
);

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
  return !name || !says(`${escapePattern(name)}(?![\\w./])`);
}

/**
 * Whether the output shows that `&&` stopped before this command, though what followed, such as `| tail`, hid the failure.
 * npm and pnpm announce each script, and make names the target that failed.
 */
export function seemsSkipped({ needs = [], words, argv, outputs }: ShellCommand, output = ''): boolean {
  const shows = (line: string, script?: string): boolean =>
    script !== undefined && new RegExp(`^${line}${escapePattern(script)}(\\s|\\]|$)`, 'm').test(output);
  const isAnnounced = (some: string[]): boolean => shows('> (\\S+ )?', nameScript(some));
  if (needs.some(([program, target]) => program === 'make' && shows('make: \\*{3} \\[(\\S+ )?', target))) return true;
  const isQuiet = outputs.length > 0 || argv.some((word) => /^(-s|--silent|--loglevel)/.test(word));
  return nameScript(words) !== undefined && !isQuiet && !isAnnounced(words) && needs.some(isAnnounced);
}

function nameScript([program = '', action, name]: string[]): string | undefined {
  if (!/^p?npm$/.test(program)) return undefined;
  return action === 'run' ? name : /^(test|lint|build)$/.test(action ?? '') ? action : undefined;
}
