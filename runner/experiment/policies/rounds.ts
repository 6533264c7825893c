import { hasResult } from '../../schema/trial.ts';
import { type Job, type JobResult, nameJob } from './policy.ts';

/** The trials of one scenario that are started together, to be set against each other. */
export interface Round {
  index: number;
  scenario: string;
  jobs: Job[];
  /** Of the jobs that are over. */
  results: JobResult[];
}

/** Gives a round's jobs from any one of them, which is how a resumed run finishes its last rounds. Its results may add one. */
type ListJobs = (member: Job, results: JobResult[]) => Job[];

/** A scenario is given up when this many of its pairs in a row are lost to outages. */
export const MOST_LOST = 5;

/** Each pair in flight makes a scenario's lead count for less, since it may already be the answer. */
export const PENDING_DISCOUNT = 0.7;

/**
 * Gathers results into rounds, and hands each round over once it and all before it are whole. In the order of their
 * ends, trials that fail quickly would count ahead of those that pass slowly.
 */
export class Rounds {
  /** Begun and not handed over, in order. */
  open: Round[] = [];
  /** The index of the next one. */
  count = 0;
  readonly #listJobs: ListJobs;
  readonly #onWhole: (round: Round) => void;
  readonly #trials = new Map<string, number>();
  #read = 0;

  constructor(listJobs: ListJobs, onWhole: (round: Round) => void) {
    this.#listJobs = listJobs;
    this.#onWhole = onWhole;
  }

  /** Reads only the results that are new since the last call. */
  update(results: readonly JobResult[], running: readonly Job[] = []): void {
    for (const job of running) this.#find(job);
    for (const result of results.slice(this.#read)) {
      const round = this.#find(result.job);
      round.results = [...round.results.filter(({ job }) => nameJob(job) !== nameJob(result.job)), result];
      round.jobs = this.#listJobs(result.job, round.results);
    }
    this.#read = results.length;
    this.open.sort((a, b) => a.index - b.index);
    while (this.open[0] && listUnfinished(this.open[0]).length === 0) this.#onWhole(this.open.shift() as Round);
  }

  /** The jobs of open rounds that are neither over nor in flight. */
  listOwed(running: readonly Job[]): Job[] {
    const taken = new Set(running.map(nameJob));
    return this.open.flatMap(listUnfinished).filter((job) => !taken.has(nameJob(job)));
  }

  /** The first number that no trial of the scenario has. */
  nextTrial(scenario: string): number {
    return this.#trials.get(scenario) ?? 0;
  }

  #find(job: Job): Round {
    const { scenario, round: { index = 0 } = {} } = job;
    const known = this.open.find((round) => round.index === index);
    if (known) return known;
    const round: Round = { index, scenario, jobs: this.#listJobs(job, []), results: [] };
    this.open.push(round);
    this.count = Math.max(this.count, index + 1);
    this.#trials.set(scenario, Math.max(this.nextTrial(scenario), ...round.jobs.map(({ i }) => i + 1)));
    return round;
  }
}

function listUnfinished({ jobs, results }: Round): Job[] {
  return jobs.filter((job) => !results.some((result) => nameJob(result.job) === nameJob(job)));
}

/** Counts each scenario's pairs in a row that an outage spoilt. A resumed run starts afresh, as the cause may be gone. */
export class Losses {
  /** Of all scenarios, earlier ones included. */
  count = 0;
  readonly #streaks = new Map<string, number>();

  /** Returns whether the pair counts. */
  note(scenario: string, pair: JobResult[]): boolean {
    const isSound = pair.every(({ trial }) => trial && hasResult(trial));
    this.count += Number(!isSound);
    const isNews = !isSound && !pair.every(({ isEarlier }) => isEarlier);
    this.#streaks.set(scenario, isNews ? (this.#streaks.get(scenario) ?? 0) + 1 : 0);
    return isSound;
  }

  isGivenUp(scenario: string): boolean {
    return (this.#streaks.get(scenario) ?? 0) >= MOST_LOST;
  }
}

/** The item with the highest score. The first wins a tie. */
export function pickBest<Item>(items: readonly Item[], score: (item: Item) => number): Item | undefined {
  const scores = items.map(score);
  return items[scores.indexOf(Math.max(...scores))];
}
