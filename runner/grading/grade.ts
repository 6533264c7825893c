import type { CheckContext, Finding } from '../checks/context.ts';
import { type Check, gradeCheck } from '../checks/registry.ts';
import { LackingWork } from '../checks/unchecked.ts';
import { layFiles } from '../sandbox/overlay.ts';
import type { CheckResult } from '../schema/check-result.ts';
import type { StoredCopy } from '../schema/stored-file.ts';
import { hasJudged } from '../schema/stored-scenario.ts';
import type { Note, Trial } from '../schema/trial.ts';
import type { Bundle } from '../store/bundle.ts';
import type { Judge } from './judge/open.ts';
import { createProgramRunner, type ProgramPlace } from './programs.ts';
import { withRestored } from './restore.ts';
import type { Work, WorkTree } from './work.ts';

export interface Grader {
  /** Takes the evidence that the checks keep. */
  bundle: Bundle;
  judge?: Judge;
  /** Without it, no program is run. */
  place?: ProgramPlace;
  traceGit?: boolean;
}

export interface Grading {
  checks: CheckResult[];
  /** The files that the checks read. */
  files: StoredCopy[];
  /** With `traceGit`: the checks, by index, that ran git on the sandbox's repository. */
  usedGit: Set<number>;
  warnings: Note[];
  judge?: Trial['judge'];
}

/** Lays the hidden files over the work's tree, and runs every check in order, whatever the earlier ones found. */
export async function grade(checks: Check[], work: Work, { bundle, judge, place, traceGit }: Grader): Promise<Grading> {
  const { tree, answer, transcript, listIgnored } = work;
  const grading: Grading = { checks: [], files: [], usedGit: new Set(), warnings: [] };
  const programs = tree && place && createProgramRunner(place, { ...work, tree }, bundle.redactor, traceGit);
  let outputs = 0;
  const context: CheckContext = Object.assign(viewTree(tree), {
    answer,
    transcript,
    listIgnored,
    redact: bundle.redactor.text,
    scrub: (text) => bundle.redactor.places(Buffer.from(text)).toString(),
    judge: (check) => judging?.findings.get(check) as Finding,
    run: programs?.run ?? (() => lack('files')),
    withRestored: (isRestored, use) => withRestored(programs && tree ? tree : lack('files'), isRestored, use),
    keepFile(checked) {
      const copy = bundle.addCopy(checked);
      grading.files.push(copy);
      return { file: copy.file, state: copy.state, bytes: copy.bytes };
    },
    keepOutput(text, cut) {
      const stored = bundle.add(`output-${++outputs}.txt`, Buffer.from(text));
      return cut ? { ...stored, state: 'cut' } : stored;
    },
  } satisfies Omit<CheckContext, keyof TreeView>);
  // The judge sees the files as the agent left them.
  const judging = hasJudged(checks)
    ? await (await import('./judge/ask.ts')).judgeWork(judge, checks, work.prompts, context, work.earlier)
    : undefined;
  if (tree) layFiles(tree.sandbox, tree.hidden);
  for (const [index, check] of checks.entries()) {
    const gitUses = programs?.gitUses;
    grading.checks.push(await gradeCheck(check, index, context));
    if (programs?.gitUses !== gitUses) grading.usedGit.add(index);
  }
  return { ...grading, warnings: programs?.warnings ?? [], judge: judging?.spent };
}

type TreeView = Pick<CheckContext, (keyof WorkTree & keyof CheckContext) | 'hasFiles'>;

/** Where the work has no files, asking for them throws, so no type of check needs to think of that. */
function viewTree(tree: WorkTree | undefined): TreeView {
  if (tree) return { ...tree, hasFiles: true };
  return {
    hasFiles: false,
    hidden: [],
    harness: new Map(),
    harnessMayLack: false,
    get sandbox() {
      return lack('files');
    },
    get baseline() {
      return lack('files');
    },
    get frozen() {
      return lack('changes');
    },
    get diff() {
      return lack('changes');
    },
  };
}

function lack(what: string): never {
  throw new LackingWork(what);
}

/** The changed files, then those that only a check read. */
export function joinFiles(changed: StoredCopy[] = [], checked: StoredCopy[] = []): StoredCopy[] {
  return [...Map.groupBy([...changed, ...checked], ({ path }) => path).values()].flatMap((copies) =>
    copies.slice(0, 1),
  );
}
