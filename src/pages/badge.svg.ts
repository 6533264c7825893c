import { findCurrentRun } from '../../runner/stats/history.ts';
import { getRuns } from '../data/runs.ts';
import { describeBadge } from '../data/standing.ts';
import { renderBadge } from '../render/badge.ts';

export async function GET(): Promise<Response> {
  return renderBadge(describeBadge(findCurrentRun((await getRuns()).runs), 'evals'));
}
