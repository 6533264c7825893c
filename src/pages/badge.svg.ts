import { traceStates } from '../../runner/stats/present.ts';
import { getRuns } from '../data/runs.ts';
import { describeBadge } from '../data/standing.ts';
import { renderBadge } from '../render/badge.ts';

export async function GET(): Promise<Response> {
  return renderBadge(describeBadge(traceStates((await getRuns()).runs)[0]?.at(-1), 'evals'));
}
