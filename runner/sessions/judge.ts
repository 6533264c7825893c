import type { Check } from '../checks/registry.ts';
import type { Diagnostic } from '../common/diagnostic.ts';
import { appointJudge, checkJudgeStop, type Fallback, identifyJudge } from '../grading/judge/open.ts';
import { resolveHost } from '../project/host.ts';
import type { Project } from '../project/types.ts';
import { hasJudged } from '../schema/stored-scenario.ts';
import { meterJudge } from '../spending/meter.ts';
import { openRunContext } from '../trial/context.ts';
import { type AuditOptions, readRules } from './audit.ts';
import { findSessions, type SessionFilter } from './find.ts';

interface JudgeRequest {
  maxCost?: number;
  /** The id of the one session to judge. */
  only?: string;
  signal: AbortSignal;
}

/** Lends `work` the project's judge, and returns what there is to say of its spending. */
export async function withJudge(
  project: Project,
  rules: Map<string, Check[]>,
  { maxCost, only, signal }: JudgeRequest,
  work: (judging: AuditOptions['judging']) => Promise<void>,
): Promise<Diagnostic[]> {
  const context = await openRunContext({ root: project.root, hidden: [project.content], signal });
  const meter = meterJudge(project.eval.budget, maxCost);
  try {
    appointJudge(context, project, [{ checks: [...rules.values()].flat() }], describeFallback(project), meter);
    const { judge } = context;
    await judge?.connect();
    const most = countAsked(project, maxCost);
    await work(judge && { judge, isAsked: (id, at) => (only === undefined ? at < most : id === only) });
    return [...meter.warnOfUnpriced(), ...checkJudgeStop(context)];
  } finally {
    await context.close();
  }
}

/** At least: a criterion that the first votes do not settle takes more. */
export async function previewJudging(
  project: Project,
  filter: SessionFilter,
  maxCost: number | undefined,
  only: string | undefined,
): Promise<{ sessions: number; calls: number }> {
  const checks = [...readRules(project).values()].flat().filter((check) => hasJudged([check]));
  const { votes = 0 } = identifyJudge(project, [{ checks }], describeFallback(project)) ?? {};
  const { length } = (await findSessions(project.root, filter)).sessions;
  const sessions = votes && (only === undefined ? Math.min(length, countAsked(project, maxCost)) : 1);
  return { sessions, calls: sessions * checks.length * Math.ceil((votes + 1) / 2) };
}

/** There may be hundreds of sessions, so without a cost cap only the latest few are judged. */
function countAsked({ eval: { budget } }: Project, maxCost = budget.maxCostUsd): number {
  return maxCost === undefined ? budget.maxSessions : Number.POSITIVE_INFINITY;
}

function describeFallback(project: Project): Fallback {
  return {
    host: project.eval.judge?.host ? project.eval.host : resolveHost(project).name,
    model: project.eval.model,
    mayLogIn: true,
  };
}
