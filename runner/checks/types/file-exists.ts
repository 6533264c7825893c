import { z } from 'zod';
import type { CheckContext, Finding } from '../context.ts';
import { passIf } from '../context.ts';
import { defineCheck } from '../definition.ts';
import { name, path } from '../keys.ts';
import { look, readChecked } from '../look.ts';
export const fileExists = defineCheck({
  schema: z.strictObject({ type: z.literal('file-exists'), name, path }),
  needs: (check) => ({ read: [check.path], outputs: [check.path] }),
  grade: (check, context) => grade(check.path, true, context),
  describe: (check) => `${check.path} exists`,
  explain: (evidence) => `${evidence.path} exists`,
  advice: 'See whether the agent wrote the file under another name, or only gave a final answer.',
});

export const fileAbsent = defineCheck({
  schema: z.strictObject({ type: z.literal('file-absent'), name, path }),
  needs: (check) => ({ read: [check.path] }),
  grade: (check, context) => grade(check.path, false, context),
  describe: (check) => `${check.path} does not exist`,
  explain: (evidence) => `${evidence.path} exists`,
  advice: 'See in the transcript why the agent made or kept the file.',
});

/** A folder counts. A link or a FIFO fails both checks: it is not the file that was asked for, nor its absence. */
function grade(path: string, expectExists: boolean, context: CheckContext): Finding {
  const { stats, cause } = look(context.sandbox, path);
  const exists = stats !== undefined || cause !== undefined;
  const stored = stats?.isFile() ? readChecked(path, context).evidence.stored : undefined;
  return {
    verdict: passIf(!cause && exists === expectExists),
    evidence: { path, exists, expectExists, cause, stored },
  };
}
