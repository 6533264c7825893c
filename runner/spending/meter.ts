import { type Diagnostic, warning } from '../common/diagnostic.ts';
import { formatCost, formatList, plural } from '../common/units.ts';
import type { Budget } from '../project/types.ts';
import { NOTHING, Queue, type Spending } from './queue.ts';

export interface Caps {
  /** Without it nothing is limited, and nothing waits. */
  maxCostUsd?: number;
  /** How many sessions, and how many calls of the judge, may report no cost. */
  maxUnpriced?: number;
  /** These are one shard's part of the run's caps. */
  isShare?: boolean;
}

/** Counts all that one command pays for, and decides whether more may start. */
export class Meter {
  readonly spent: Spending = { ...NOTHING };
  /** Each is a session and its judging. */
  readonly trials: Queue;
  /** Each is all the votes on one trial or sample. */
  readonly judgings: Queue;
  readonly #isCapped: boolean;
  #reached?: string;

  constructor({ maxCostUsd, maxUnpriced = Number.POSITIVE_INFINITY, isShare }: Caps = {}) {
    const limits =
      maxCostUsd === undefined ? undefined : { usd: maxCostUsd, sessions: maxUnpriced, calls: maxUnpriced };
    const whose = isShare ? "the shard's" : 'the';
    const words = {
      usd: `${whose} cost cap of ${formatCost(maxCostUsd ?? 0)} was reached`,
      sessions: `${whose} cap of ${plural(maxUnpriced, 'session')} with no reported cost was reached`,
      calls: `${whose} cap of ${plural(maxUnpriced, 'call')} of the judge with no reported cost was reached`,
    };
    // Once one piece of work is refused, all are: to go on with the cheap ones would skew the results.
    const refuse = (over: keyof Spending | undefined): string | undefined => {
      this.#reached ??= over && words[over];
      return this.#reached;
    };
    this.#isCapped = limits !== undefined;
    this.trials = new Queue(this.spent, limits, refuse);
    this.judgings = new Queue(this.spent, limits && { ...limits, sessions: Number.POSITIVE_INFINITY }, refuse);
  }

  /** Why nothing more is bought. */
  get reached(): string | undefined {
    return this.#reached;
  }

  /** A host that cannot price a model says zero, so that is no price either. */
  charge(what: 'sessions' | 'calls', cost: number | undefined): void {
    if (cost) this.spent.usd += cost;
    else this.spent[what]++;
  }

  /** Says what the cost cap could not count. */
  warnOfUnpriced(): Diagnostic[] {
    const { sessions, calls } = this.spent;
    const unpriced = [
      ...(sessions > 0 ? [plural(sessions, 'session')] : []),
      ...(calls > 0 ? [`${plural(calls, 'call')} of the judge`] : []),
    ];
    if (!this.#isCapped || unpriced.length === 0) return [];
    const message = `${formatList(unpriced)} reported no cost, so the cost cap could not count ${sessions + calls > 1 ? 'them' : 'it'}`;
    return [warning('cost-unmonitored', message, { next: 'Their number is capped instead, by budget.maxSessions.' })];
  }
}

/** For a command that starts no session, and pays only for a judge. */
export function meterJudge({ maxCostUsd, maxSessions }: Budget, maxCost: number | undefined): Meter {
  return new Meter({ maxCostUsd: maxCost ?? maxCostUsd, maxUnpriced: maxSessions });
}
