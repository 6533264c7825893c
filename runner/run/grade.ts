import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import type { CheckContext } from '../checks/context.ts';
import { runChecks } from '../checks/run-checks.ts';
import { pickVariables } from '../process/environment.ts';
import { runProcess } from '../process/run.ts';
import type { Frozen } from '../sandbox/freeze.ts';
import { claimFolder, layFiles } from '../sandbox/overlay.ts';
import type { CheckResult } from '../schema/check-result.ts';
import { LIMITS } from '../schema/limits.ts';
import type { StoredCopy } from '../schema/stored-file.ts';
import type { Trial } from '../schema/trial.ts';
import type { Bundle } from '../store/bundle.ts';
import type { Lab } from './lab.ts';
import type { Sandbox, Stage } from './stage.ts';

/** What an agent left, besides the sandbox. */
export interface Work extends Pick<CheckContext, 'answer' | 'transcript'> {
  frozen: Frozen;
}

export interface Grading {
  checks: CheckResult[];
  /** The files that the checks read. */
  files: StoredCopy[];
}

/** Lays the hidden files over the sandbox, and runs the checks. */
export async function gradeWork(
  lab: Lab,
  stage: Stage,
  sandbox: Sandbox,
  work: Work,
  bundle: Bundle,
): Promise<Grading> {
  const { folder, parent, baseline } = sandbox;
  layFiles(folder, stage.hidden);
  const files: StoredCopy[] = [];
  let outputs = 0;
  let home: string | undefined;
  const checks = await runChecks(stage.scenario.checks, {
    ...work,
    sandbox: folder,
    baseline: baseline.tree,
    hidden: stage.hidden.map(({ path }) => path),
    harnessMayLack: stage.isBase,
    redact: bundle.redactor.text,
    run(argv, timeoutMs, names = []) {
      // Made only now, under a name that the agent could not have prepared.
      home ??= mkdtempSync(join(parent, 'checks-'));
      claimFolder(folder);
      return runProcess({
        argv,
        cwd: folder,
        env: { ...lab.createEnvironment('check', home), ...pickVariables(names) },
        timeoutMs,
        maxOutputBytes: LIMITS.outputBytes,
        signal: lab.signal,
        confinement: lab.confine([folder, home], false),
      });
    },
    keepFile(checked) {
      const copy = bundle.addCopy(checked);
      files.push(copy);
      return { file: copy.file, state: copy.state, bytes: copy.bytes };
    },
    keepOutput(text, cut) {
      const stored = bundle.add(`output-${++outputs}.txt`, Buffer.from(text));
      return cut ? { ...stored, state: 'cut' } : stored;
    },
  });
  return { checks, files };
}

/** As in Atlante, a check that could not run outranks one that failed. */
export function judgeChecks(checks: CheckResult[]): Pick<Trial, 'verdict' | 'fault' | 'error'> {
  const broken = checks.find(({ verdict }) => verdict === 'error');
  if (broken) return { verdict: 'infra-error', fault: 'check', error: `${broken.type}: ${broken.evidence.cause}` };
  return { verdict: checks.every(({ verdict }) => verdict === 'pass') ? 'pass' : 'fail' };
}

/** The changed files, then those that only a check read. */
export function joinFiles(changed: StoredCopy[] = [], checked: StoredCopy[] = []): StoredCopy[] {
  return [...Map.groupBy([...changed, ...checked], ({ path }) => path).values()].flatMap((copies) =>
    copies.slice(0, 1),
  );
}
