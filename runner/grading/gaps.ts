import { namesTool, readRule } from '../checks/calls/rules.ts';
import { coversPath } from '../checks/globs.ts';
import type { Check } from '../checks/registry.ts';
import { listNeeds, listSessionParts } from '../checks/registry.ts';
import { isWithin } from '../common/safe-path.ts';
import { formatList } from '../common/units.ts';
import { listUnseenChanges } from '../sandbox/private.ts';
import { type CheckResult, type ConditionResult, listFindings } from '../schema/check-result.ts';
import type { FileContent } from '../schema/files.ts';
import type { Task } from '../schema/scenario.ts';
import { listParts } from '../schema/stored-scenario.ts';
import { readTarget, type Transcript } from '../schema/transcript.ts';
import type { Trial } from '../schema/trial.ts';
import { REDACTED } from '../secrets/hide.ts';
import { isVersion1 } from '../store/versions/v1.ts';

/** Something that a check may read, and that the trial's evidence lacks. */
export interface Gap {
  reason: string;
  /** The check does read it. Otherwise it runs a program that might. */
  isCertain: boolean;
  /** The check ends in an error for the lack of it, so the others can still be graded. */
  isError?: boolean;
}

interface Rebuilt {
  trial: Trial;
  task: Task;
  hidden: FileContent[];
  scrubbed: string[];
  /** The changed files from which redaction took something. */
  lost: string[];
  /** Redaction took out a file's name or a whole change, so even the list of changes differs. */
  lostChanges: boolean;
  hasAnswer: boolean;
  isAnswerRedacted: boolean;
  hasJudge: boolean;
  transcript?: Transcript;
  /** The check ran git on the sandbox's repository. */
  usedGit: boolean;
  /** Whether a path holds files that are not ignored. */
  hasSources(path: string): boolean;
}

/** `result` is what the check makes of the rebuilt trial. What lies behind an unmet condition is not read. */
export function findGap(check: Check, result: CheckResult, rebuilt: Rebuilt): Gap | undefined {
  const gaps = listReached(check, result).flatMap(([part, found]) => findOwnGap(part, found, rebuilt) ?? []);
  return gaps.find(({ isCertain }) => isCertain) ?? gaps[0];
}

/** The conditions that were graded, and the check if it was, each with what it found. */
export function listReached(check: Check, result: CheckResult): [Check, ConditionResult][] {
  const findings = listFindings(result);
  const unmet = findings.findIndex(({ verdict }) => verdict !== 'pass');
  return listParts(check)
    .slice(0, unmet < 0 ? undefined : unmet + 1)
    .map((part, depth) => [part, findings[depth] as ConditionResult]);
}

function findOwnGap(check: Check, result: ConditionResult, rebuilt: Rebuilt): Gap | undefined {
  const { trial, task, scrubbed, usedGit, hasSources } = rebuilt;
  const said = listSessionParts(check, rebuilt.hidden);
  const { read = [], compared = [], searched = [], command } = listNeeds(check);
  const certain = (reason: string): Gap => ({ reason, isCertain: true });
  const possible = (reason: string): Gap => ({ reason, isCertain: false });
  if (check.type === 'judge' && !rebuilt.hasJudge) return { ...certain('there is no judge to ask'), isError: true };
  // A judge is shown the redacted answer in any case.
  const isWhole = rebuilt.hasAnswer && (check.type === 'judge' || !rebuilt.isAnswerRedacted);
  if (said.includes('answer') && !isWhole) return certain('its final answer was not stored in full');
  if (said.includes('transcript') && !rebuilt.transcript)
    return { ...certain('its transcript was not stored'), isError: true };
  const unseen = listUnseenChanges(check, trial);
  if (unseen.length > 0)
    return certain(`a check reads the agent's changes to ${formatList(unseen)}, which git ignores and no run stores`);
  const redacted = findRedacted(check, result, rebuilt);
  if (redacted) return certain(redacted);

  const ignored = (trial.ignored ?? []).map(({ path }) => path);
  const asked = [...read, ...compared].find((path) =>
    ignored.some((top) => path === '.' || isWithin(top, path) || (isWithin(path, top) && !hasSources(path))),
  );
  if (asked)
    return certain(
      `a check reads ignored files that the agent changed in ${formatList(ignored)}, which are not stored`,
    );
  if (usedGit && (trial.committed || trial.changedGit)) {
    return certain(
      `a check runs git, and the agent's ${trial.committed ? 'commits are' : 'changes to git are'} not stored`,
    );
  }
  if (command && task.services?.length)
    return certain('a check runs a program, and what the agent did to the services is not stored');
  if (usedGit && isVersion1(trial)) return possible('it did not record whether the agent staged anything');
  if (command && ignored.length > 0)
    return possible(`the agent's changes to ${formatList(ignored)} are ignored, and not stored`);
  const isRead = (path: string): boolean => read.includes(path) || searched.some((glob) => coversPath(glob, path));
  if ((check.type !== 'judge' && scrubbed.some(isRead)) || (command && scrubbed.length > 0)) {
    return possible(`paths of the machine are hidden in ${formatList(scrubbed)}`);
  }
  return undefined;
}

/** What the check would read, had redaction not removed it. A judge is only ever shown what is left. */
function findRedacted(
  check: Check,
  result: ConditionResult,
  { transcript, hidden, lost, lostChanges }: Rebuilt,
): string | undefined {
  if (check.type === 'judge') return undefined;
  if (listSessionParts(check, hidden).includes('transcript') && readsRedactedEvent(check, transcript))
    return 'a check reads a part of its transcript that was redacted';
  const { read = [], compared = [], searched = [], allowed, command } = listNeeds(check);
  const readsText = check.type !== 'file-exists' && check.type !== 'file-absent';
  const isRead = (path: string): boolean =>
    Boolean(command) || (readsText && read.includes(path)) || searched.some((glob) => coversPath(glob, path));
  const readsNames = Boolean(allowed) || read.length + compared.length + searched.length > 0;
  const unseen = lostChanges && readsNames ? lost : lost.filter(isRead);
  // Plain words that are still there were there before.
  const isLiteral = 'pattern' in check && !check.regex && !/[[\]]/.test(check.pattern);
  const isFound =
    isLiteral &&
    !REDACTED.includes(check.pattern.toLowerCase()) &&
    !('every' in check && check.every) &&
    result.evidence.matchCount;
  return unseen.length === 0 || (isFound && !lostChanges)
    ? undefined
    : `a check reads ${formatList(unseen)}, which ${unseen.length > 1 ? 'were' : 'was'} redacted`;
}

function readsRedactedEvent(check: Check, transcript: Transcript | undefined): boolean {
  const isRedacted = (value: unknown): boolean => JSON.stringify(value ?? '').includes(REDACTED);
  const calls = (transcript?.events ?? []).filter((event) => event.type === 'tool');
  if (check.type === 'skill-used') return calls.some(({ tool, target }) => tool === 'skill' && isRedacted(target));
  if (check.type !== 'tool-used') return isRedacted(transcript?.events.filter(({ type }) => type !== 'reasoning'));
  return [check, check.after ?? [], check.before ?? []].flat().some((filter) =>
    [filter.tool].flat().some((text) =>
      calls.some((call) => {
        if (!namesTool(readRule(text), call)) return false;
        if ('inputMatches' in filter && filter.inputMatches && isRedacted(call.input ?? call.target)) return true;
        return (
          (filter.matches || text.includes('(')) &&
          isRedacted([call.target ?? call.input, readTarget(call.tool, call.input)])
        );
      }),
    ),
  );
}
