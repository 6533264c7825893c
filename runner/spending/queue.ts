import type { Trial } from '../schema/trial.ts';

/** Dollars, and the sessions and the judge's calls that reported none. */
export interface Spending {
  usd: number;
  sessions: number;
  calls: number;
}

/** A piece of paid work. Those of one `kind` have the same prices, and those that also share a `name` have the same task. */
export interface Purchase {
  kind: string;
  name: string;
}

export const NOTHING: Readonly<Spending> = { usd: 0, sessions: 0, calls: 0 };

const MEASURES = ['usd', 'sessions', 'calls'] as const;

/**
 * Work in flight counts for this many times its mean. So while no piece costs over twice what another does, only the last
 * one to start can pass the cap, however many run at once.
 */
const HEADROOM: Spending = { usd: 2, sessions: 1, calls: 2 };

/** Three times $0.10 must fit in $0.30. */
const ROUNDING = 1e-9;

/** Lets work of one sort start when it is expected to fit. Without `limits`, all of it does. */
export class Queue {
  readonly #spent: Spending;
  readonly #limits: Spending | undefined;
  readonly #refuse: (over: keyof Spending | undefined) => string | undefined;
  /** By kind, then by name. */
  readonly #seen = new Map<string, Map<string, Spending & { count: number }>>();
  readonly #inFlight = new Set<Purchase>();
  #change = Promise.withResolvers<void>();

  constructor(spent: Spending, limits: Spending | undefined, refuse: (over?: keyof Spending) => string | undefined) {
    this.#spent = spent;
    this.#limits = limits;
    this.#refuse = refuse;
  }

  /** Settles when some work in flight ends. */
  get changed(): Promise<void> {
    return this.#change.promise;
  }

  /** Whether only the end of the work in flight can show that these fit. */
  mustWait(wanted: Purchase[]): boolean {
    if (!this.#limits || this.#inFlight.size === 0) return false;
    const flying = [...this.#inFlight];
    if ([...flying, ...wanted].some(({ kind }) => !this.#seen.has(kind))) return true;
    // A new task may cost far more than the others, so one of it goes ahead.
    const untried = flying.filter(({ kind, name }) => !this.#seen.get(kind)?.has(name));
    if (untried.some((one) => wanted.some(({ kind, name }) => kind === one.kind && name === one.name))) return true;
    return this.#findOver(wanted, flying) !== undefined;
  }

  /** Why these may not start. Ask only when they need not wait, since a refusal is final. */
  findCap(wanted: Purchase[]): string | undefined {
    return this.#refuse(this.#findOver(wanted, []));
  }

  /** Counts work as in flight. Call what it returns when that has ended and is charged. */
  hold(purchase: Purchase): () => void {
    const held = { ...purchase };
    this.#inFlight.add(held);
    return () => {
      this.#inFlight.delete(held);
      this.#change.resolve();
      this.#change = Promise.withResolvers();
    };
  }

  /** Notes what a whole piece of work took. One that broke off says nothing of the next. */
  learn({ kind, name }: Purchase, spending: Spending): void {
    const names = this.#seen.get(kind) ?? new Map();
    const total = names.get(name) ?? { ...NOTHING, count: 0 };
    for (const measure of MEASURES) total[measure] += spending[measure];
    total.count++;
    this.#seen.set(kind, names.set(name, total));
  }

  /** About how many more will fit, besides those in flight. */
  countAffordable(): number {
    if (this.#refuse(undefined)) return 0;
    const limits = this.#limits;
    if (!limits) return Number.POSITIVE_INFINITY;
    const totals = [...this.#seen.values()].flatMap((names) => [...names.values()]);
    const count = totals.reduce((sum, total) => sum + total.count, 0);
    const counts = MEASURES.map((measure) => {
      const mean = totals.reduce((sum, total) => sum + total[measure], 0) / count;
      const room = limits[measure] - this.#spent[measure];
      if (room <= ROUNDING) return 0;
      return mean > 0 ? Math.floor((room + ROUNDING) / mean) : Number.POSITIVE_INFINITY;
    });
    return Math.max(0, Math.min(...counts) - this.#inFlight.size);
  }

  #findOver(wanted: Purchase[], flying: Purchase[]): keyof Spending | undefined {
    const limits = this.#limits;
    if (!limits) return undefined;
    return MEASURES.find((measure) => {
      const add = (purchases: Purchase[]): number =>
        purchases.reduce((sum, one) => sum + this.#expect(one, measure), 0);
      const room = limits[measure] - this.#spent[measure] - HEADROOM[measure] * add(flying);
      return room <= ROUNDING || add(wanted) > room + ROUNDING;
    });
  }

  /** A new task counts as the mean of its kind's tasks. */
  #expect({ kind, name }: Purchase, measure: keyof Spending): number {
    const names = this.#seen.get(kind);
    const own = names?.get(name);
    const totals = own ? [own] : [...(names?.values() ?? [])];
    return totals.reduce((sum, total) => sum + total[measure] / total.count / totals.length, 0);
  }
}

export function measureJudging(judge: Trial['judge']): Spending {
  return { usd: judge?.cost ?? 0, sessions: 0, calls: judge?.cost ? 0 : (judge?.calls ?? 0) };
}

export function measureTrial({ cost = 0, judge }: Trial): Spending {
  const judging = measureJudging(judge);
  return { ...judging, usd: cost + judging.usd, sessions: cost ? 0 : 1 };
}
