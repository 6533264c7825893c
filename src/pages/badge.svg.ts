import { listStates } from '../../runner/stats/present.ts';
import { describeBadge } from '../data/badge.ts';
import { getRuns } from '../data/runs.ts';
import { renderBadge } from '../render/badge.ts';

export async function GET(): Promise<Response> {
  return renderBadge(describeBadge(listStates((await getRuns()).runs)[0], 'evals'));
}
