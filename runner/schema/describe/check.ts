import type { CheckResult, Evidence } from '../check-result.ts';
import { readCheck, type StoredCheck } from '../stored-scenario.ts';
import { clip } from '../text.ts';
import { formatCommand, formatList, plural } from './units.ts';

/** What a check asks for: "review.md mentions "quantity"". Its own name, if it has one. */
export function describeCheck(check: StoredCheck): string {
  return check.name ?? describeExpectation(check);
}

export function describeExpectation(stored: StoredCheck): string {
  const check = readCheck(stored);
  switch (check?.type) {
    case undefined:
      return `a ${clip(stored.type, 60)} check passes`;
    case 'command': {
      const output = check.outputMatches ? ` and prints /${check.outputMatches}/` : '';
      return `${quoteCommand(check.run)} exits ${check.expectExit}${output}`;
    }
    case 'file-exists':
      return `${check.path} exists`;
    case 'file-absent':
      return `${check.path} does not exist`;
    case 'file-contains':
      return `${check.path} ${describeSearch(check, !check.negate)}`;
    case 'answer-contains':
      return `the final answer ${describeSearch(check, !check.negate)}`;
    case 'file-unchanged':
      return `${check.path} is unchanged`;
    case 'diff-allowlist':
      return `${check.allow.length === 0 ? 'nothing changes' : `only ${formatList(check.allow)} may change`}${
        check.includeIgnored ? ', ignored files included' : ''
      }`;
    case 'json-value':
      return `${check.path} has ${clip(JSON.stringify(check.equals), 80)} at ${check.pointer || 'its root'}`;
    case 'tool-used':
      return `the ${check.tool} tool is ${check.negate ? 'never ' : ''}used`;
    case 'skill-used':
      return `the ${check.skill} skill is ${check.negate ? 'never ' : ''}used`;
  }
}

/** What a check found: "review.md never mentions "quantity"". Atlante's results, with less evidence, say less. */
export function describeResult({ type, verdict, evidence }: CheckResult): string {
  const passed = verdict === 'pass';
  if (verdict === 'error') return `the ${type} check could not run: ${evidence.cause ?? 'no cause was recorded'}`;
  if (Object.keys(evidence).length === 0) return `the ${type} check ${passed ? 'passed' : 'failed'}`;
  const subject = evidence.path ?? 'the final answer';
  if (evidence.cause && type !== 'command') return `${subject} ${evidence.cause}`;
  if (evidence.exists === false) return `${subject} does not exist`;
  switch (type) {
    case 'command':
      return describeCommand(evidence, passed);
    case 'file-exists':
    case 'file-absent':
      return `${subject} exists`;
    case 'file-contains':
    case 'answer-contains':
      return `${subject} ${describeMatches(evidence, passed)}`;
    case 'file-unchanged':
      return describeUnchanged(evidence, passed);
    case 'diff-allowlist':
      return describeAllowlist(evidence, passed);
    case 'json-value':
      return `${subject} has ${clip(evidence.actual ?? 'nothing', 80)} at ${evidence.pointer || 'its root'}${
        passed ? '' : `, not ${clip(evidence.expected ?? '', 80)}`
      }`;
    case 'tool-used':
    case 'skill-used':
      return describeUse(evidence);
    default:
      return `the ${type} check ${passed ? 'passed' : 'failed'}`;
  }
}

function quoteCommand(argv: string[] = []): string {
  return `\`${clip(formatCommand(argv), 120)}\``;
}

function describeSearch({ pattern = '', regex }: Evidence, found: boolean): string {
  const text = clip(pattern, 120);
  return `${found ? '' : 'never '}${regex ? `matches /${text}/` : `mentions "${text}"`}`;
}

function describeMatches(evidence: Evidence, passed: boolean): string {
  if (evidence.pattern === undefined) return 'is not a regular file';
  const lines = [...new Set(evidence.matches?.map(({ line }) => String(line)))];
  const where = lines.length === 0 ? '' : ` on ${lines.length === 1 ? 'line' : 'lines'} ${formatList(lines)}`;
  const unwanted = evidence.negate && !passed ? ', and must not' : '';
  return `${describeSearch(evidence, passed !== Boolean(evidence.negate))}${where}${unwanted}`;
}

function describeCommand(evidence: Evidence, passed: boolean): string {
  const command = quoteCommand(evidence.run);
  if (evidence.cause) return `${command} ${evidence.cause}`;
  if (evidence.timedOut) return `${command} ran out of time`;
  if (evidence.exit === null) return `${command} was ended by a signal`;
  if (evidence.exit !== evidence.expectExit) return `${command} exited ${evidence.exit}, not ${evidence.expectExit}`;
  if (evidence.outputMatches === undefined) return `${command} exited ${evidence.exit}`;
  return `${command} exited ${evidence.exit} ${passed ? 'and' : 'but never'} printed /${evidence.outputMatches}/`;
}

function describeUnchanged({ path, changed = [], currentHash }: Evidence, passed: boolean): string {
  if (passed) return `${path} is unchanged`;
  const behind = changed.filter((item) => !`${item}/`.startsWith(`${path}/`));
  if (behind.length > 0) return `${formatList(behind)} changed, which ${path} leads to or through`;
  if (changed.some((item) => item !== path)) return `${formatList(changed)} changed in ${path}`;
  return `${path} was ${currentHash === null ? 'deleted or replaced' : 'changed'}`;
}

function describeAllowlist(evidence: Evidence, passed: boolean): string {
  const { changed = [], changedCount, unexpected = [], unexpectedCount } = evidence;
  if (passed) return changed.length === 0 ? 'nothing changed' : `only ${formatList(changed, 3, changedCount)} changed`;
  return `${formatList(unexpected, 3, unexpectedCount)} changed outside the allowlist`;
}

function describeUse({ tool, skill, events = [], denied = [], negate }: Evidence): string {
  const subject = tool ? `the ${tool} tool` : `the ${skill} skill`;
  if (denied.length > 0 && events.every((event) => denied.includes(event)))
    return `${subject} was tried, and denied${negate ? ', and must not be tried' : ''}`;
  if (events.length === 0) return `${subject} was never used`;
  return `${subject} was used ${events.length === 1 ? 'once' : plural(events.length, 'time')}${negate ? ', and must not be' : ''}`;
}
