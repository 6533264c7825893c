import { canonicalCheck } from '../checks/question.ts';
import type { Check } from '../checks/registry.ts';
import type { FileContent } from '../schema/files.ts';
import { fingerprint, sha256 } from '../schema/fingerprint.ts';
import type { JudgeIdentity, PlannedScenario } from '../schema/plan.ts';
import type { Task } from '../schema/scenario.ts';
import type { StoredCheck } from '../schema/stored-scenario.ts';
import { hasJudged } from '../schema/stored-scenario.ts';

/** What makes two runs of a scenario the same experiment. Where the fixture lies does not count, only what it holds. */
export function fingerprintScenario(
  { task, checks }: { task: Task; checks: Check[] },
  fixture: string,
  hidden: FileContent[],
  changes?: Buffer,
  answerFiles = new Map<string, Buffer>(),
): PlannedScenario['fingerprints'] {
  return {
    fixture,
    task: fingerprint({
      prompt: task.prompt,
      agent: task.agent,
      setup: task.setup ?? [],
      services: task.services?.length ? task.services : undefined,
      followUps: task.followUps?.length ? task.followUps : undefined,
      changes: changes && sha256(changes),
      stopAtSkill: task.stopAtSkill || undefined,
      stubs: task.stubs,
      mcp: task.mcp,
      replies: task.replies?.length ? task.replies : undefined,
      answerFiles: answerFiles.size > 0 ? [...answerFiles.values()].map((content) => sha256(content)) : undefined,
    }),
    checks: fingerprintChecks(checks, hidden),
  };
}

export function fingerprintChecks(checks: StoredCheck[], hidden: FileContent[]): string {
  return fingerprint({
    checks: checks.map(canonicalCheck),
    hidden: hidden.map(({ path, executable, content }) => [path, executable, sha256(content)]),
  });
}

/** Another judge makes other checks of those that are judged. */
export function addJudge(checksFingerprint: string, checks: StoredCheck[], judge: JudgeIdentity | undefined): string {
  return judge && hasJudged(checks) ? fingerprint({ checks: checksFingerprint, judge }) : checksFingerprint;
}
