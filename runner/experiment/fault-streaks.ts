import { FAULTS_IN_A_ROW, lacksJudge } from '../grading/judge/open.ts';
import { hasResult, type Trial } from '../schema/trial.ts';

/** What a job's session runs on. */
export interface Provider {
  /** With its host. */
  model: string;
  isCommand: boolean;
}

interface Lost {
  scenario: string;
  trial: Trial;
}

/** Finds that nothing can be graded, whatever the words of the error: the same fault keeps coming, and no answer between. */
export class FaultStreaks {
  /** For each host and model, the trials that got nothing from it since its last answer. */
  readonly #silent = new Map<string, Lost[]>();
  readonly #answered = new Set<string>();
  #unjudged: Trial[] = [];
  #isLastLost = false;

  note({ model, isCommand }: Provider, scenario: string, trial: Trial): void {
    // A built-in host may spend tokens on choosing a model, and names the model only once that has answered.
    const hasAnswered = isCommand ? Boolean(trial.tokens) : trial.model !== undefined;
    const isSilent = (trial.fault === 'host' || trial.fault === 'sandbox') && !hasAnswered;
    if (isSilent) this.#silent.set(model, [...(this.#silent.get(model) ?? []), { scenario, trial }]);
    else if (hasResult(trial) || hasAnswered || trial.fault === 'check') {
      this.#silent.delete(model);
      this.#answered.add(scenario);
    }
    if (lacksJudge(trial)) this.#unjudged.push(trial);
    else if (trial.judge && !trial.checks?.some(({ evidence }) => evidence.unjudged)) this.#unjudged = [];
    this.#isLastLost = isSilent || lacksJudge(trial);
  }

  /** While it is, trials run one at a time. */
  get isSuspect(): boolean {
    return this.#isLastLost || this.outage !== undefined;
  }

  /** The last trial of a streak that is long enough to stop the run. */
  get outage(): Trial | undefined {
    if (this.#unjudged.length >= FAULTS_IN_A_ROW) return this.#unjudged.at(-1);
    const streaks = [...this.#silent.values()].flatMap((lost) => [
      ...Map.groupBy(lost, ({ trial }) => trial.fault).values(),
    ]);
    return streaks.find((lost) => lost.length >= FAULTS_IN_A_ROW && !this.#isOneScenarios(lost))?.at(-1)?.trial;
  }

  /** One scenario may break the host while the others work. */
  #isOneScenarios(lost: Lost[]): boolean {
    const names = new Set(lost.map(({ scenario }) => scenario));
    return names.size === 1 && [...this.#answered].some((name) => !names.has(name));
  }
}
