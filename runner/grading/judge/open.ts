import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { JUDGE_SYSTEM } from '../../checks/judge/prompt.ts';
import type { Diagnostic } from '../../common/diagnostic.ts';
import { error, InputError, warning } from '../../common/diagnostic.ts';
import { ignoreFailure } from '../../common/failures.ts';
import { parseJson } from '../../common/json.ts';
import { LIMITS } from '../../common/limits.ts';
import { formatList } from '../../common/units.ts';
import { replaceFile } from '../../disk/draft.ts';
import { locate } from '../../document/json-node.ts';
import { type Host, NO_TRIAL, type SessionResult } from '../../hosts/host.ts';
import { openHost } from '../../hosts/open.ts';
import { HOST_NAMES } from '../../hosts/registry.ts';
import { isScripted } from '../../hosts/scripted/name.ts';
import type { Machine } from '../../machine/machine.ts';
import { readStartOrNothing } from '../../process/open-file.ts';
import { resolveHost } from '../../project/host.ts';
import type { Project, Scenario } from '../../project/types.ts';
import { removeFolder } from '../../sandbox/remove.ts';
import { locateSandbox, type Workspace } from '../../sandbox/workspace.ts';
import { fingerprint, sha256 } from '../../schema/fingerprint.ts';
import type { JudgeIdentity, Plan } from '../../schema/plan.ts';
import { hasJudged } from '../../schema/stored-scenario.ts';
import type { Trial } from '../../schema/trial.ts';
import type { Meter } from '../../spending/meter.ts';
import { measureJudging } from '../../spending/queue.ts';
import { formatJson } from '../../store/format-json.ts';
import type { Redactor } from '../../store/redact.ts';

/** A judge as the configuration and the run choose it. */
interface JudgeChoice {
  host: { name: string; command?: string[] };
  model?: string;
  votes: number;
}

/** The host and model of a run's trials, or of its earlier judge. */
export interface Fallback {
  host?: string;
  model?: string;
  isJudge?: boolean;
  /** Given by a command that uses no login by itself: whether `--judge` lets it use one. */
  mayLogIn?: boolean;
}

/** What a judge needs of the command that it serves. */
interface Surroundings {
  workspace: Workspace;
  signal: AbortSignal;
  watchSecrets(secrets: readonly string[]): void;
  machine: Machine;
  judge?: Judge;
}

const VOTES = 3;

/** When a model or a judge has failed this often with no answer between, nothing more is bought. */
export const FAULTS_IN_A_ROW = 3;

/**
 * `eval.judge`, with what it leaves out taken from `run`. The scripted model is no judge, and `--judge` puts the host's default
 * model in its place. A command host judges only when it is named, as it answers in another form.
 */
function chooseJudge(project: Project, scenarios: Pick<Scenario, 'checks'>[], run: Fallback): JudgeChoice | undefined {
  if (!scenarios.some(({ checks }) => hasJudged(checks))) return undefined;
  const { judge = {} } = project.eval;
  const name = judge.host ?? run.host;
  const isReplaced = isScripted(run.model) && (judge.host || run.mayLogIn);
  const model = judge.model ?? (name === run.host && !isReplaced ? run.model : undefined);
  if (name === undefined || isScripted(model)) return undefined;
  const host = resolveHost(project, name);
  if (!host.command && run.mayLogIn === false) return undefined;
  if (host.command && !judge.host && !run.isJudge) {
    const next = `Name one, as in "eval": { "judge": { "host": "${HOST_NAMES[0]}" } }.`;
    const message = `A check needs a judge, but eval.judge is not set, and the command host "${name}" is not used as one by default`;
    throw new InputError(error('judge-not-configured', message, { at: locate(project.settings, ['eval']), next }));
  }
  return { host, model, votes: judge.votes ?? VOTES };
}

/** Puts plain questions to a host, and keeps the votes in `.trialbook/cache`. */
export class Judge {
  readonly #context: Surroundings;
  readonly #project: Project;
  readonly #choice: JudgeChoice;
  readonly #meter: Meter;
  /** The causes of the latest judgings in a row that decided nothing. */
  #faults: string[] = [];
  #refusal?: string;
  #hasAnswered = false;
  #opening?: Promise<Host>;
  #model?: string;

  constructor(context: Surroundings, project: Project, choice: JudgeChoice, meter: Meter) {
    this.#meter = meter;
    this.#context = context;
    this.#project = project;
    this.#choice = choice;
    this.#model = choice.model;
  }

  /** The model is the user's default for the host once it is connected. */
  get identity(): JudgeIdentity {
    return { host: this.#choice.host.name, model: this.#model, votes: this.#choice.votes };
  }

  /** All that makes it this judge. For a command, that includes the project's files that it names. */
  get fingerprint(): string {
    const { command = [] } = this.#choice.host;
    const files = command.map(
      (word) =>
        word.includes('{root}') &&
        sha256(
          readStartOrNothing(
            word.replace('{root}', () => this.#project.root),
            LIMITS.documentBytes,
          ),
        ),
    );
    return fingerprint({ ...this.identity, command, files, system: JUDGE_SYSTEM });
  }

  /** Why it turned work away, once it has: a cap, or that it keeps failing. */
  get refusal(): string | undefined {
    return this.#refusal;
  }

  /** It keeps failing, or has been asked and has never answered. */
  get isDown(): boolean {
    return this.#faults.length >= (this.#hasAnswered ? FAULTS_IN_A_ROW : 1);
  }

  /**
   * Waits until the votes on one piece of work are expected to fit, and throws if they are not. `task` is the same for pieces
   * that will cost alike. Call what it returns when they are cast, with the cause if they decided nothing.
   */
  async admit(task: string): Promise<(spent: Trial['judge'], fault?: string) => void> {
    const { judgings } = this.#meter;
    const purchase = { kind: 'judge', name: task };
    while (judgings.mustWait([purchase])) await judgings.changed;
    if (this.#faults.length >= FAULTS_IN_A_ROW)
      this.#refusal ??= `it failed ${FAULTS_IN_A_ROW} times in a row: ${this.#faults.at(-1)}`;
    this.#refusal ??= judgings.findCap([purchase]);
    if (this.#refusal) throw new Error(this.#refusal);
    const release = judgings.hold(purchase);
    return (spent, fault) => {
      this.#faults = fault ? [...this.#faults, fault] : [];
      if (!fault) judgings.learn(purchase, measureJudging(spent));
      release();
    };
  }

  /** Refuses with the remedy if no question could be asked. */
  connect(): Promise<Host> {
    const { workspace, signal, watchSecrets } = this.#context;
    const { root, eval: settings } = this.#project;
    this.#opening ??= openHost({
      ...this.#choice.host,
      root,
      model: this.#model,
      namesAgent: false,
      env: settings.env,
      scratch: workspace.createFolder(),
      signal,
    }).then((host) => {
      watchSecrets(host.secrets);
      this.#model = host.model;
      return host;
    });
    return this.#opening;
  }

  /** One session in an empty folder, with no harness. */
  async ask(prompt: string): Promise<SessionResult> {
    const host = await this.connect();
    const { workspace, signal, machine } = this.#context;
    const parent = workspace.createFolder();
    const [sandbox, state] = [locateSandbox(parent), join(parent, 'h')];
    try {
      for (const folder of [sandbox, state]) mkdirSync(folder, { recursive: true });
      const session = await host.openSession({
        sandbox,
        state,
        ...NO_TRIAL,
        system: JUDGE_SYSTEM,
        timeoutMs: LIMITS.judgeMs,
        maxTokens: Number.POSITIVE_INFINITY,
        maxTurns: 3,
        signal,
        machine,
      });
      const result = await session.send(prompt).finally(session.close);
      this.#meter.charge('calls', result.cost);
      this.#hasAnswered ||= result.end.status !== 'fault' && result.end.status !== 'timeout';
      return result;
    } finally {
      await removeFolder(parent);
    }
  }

  recall(question: string): unknown {
    return parseJson(readStartOrNothing(this.#locate(question), LIMITS.documentBytes).toString());
  }

  /** A cache that cannot be written only costs another call. */
  remember(question: string, votes: unknown): void {
    const file = this.#locate(question);
    ignoreFailure(() => {
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(join(dirname(file), '.gitignore'), '*\n');
      replaceFile(file, formatJson(votes), false);
    });
  }

  async close(): Promise<void> {
    await (await this.#opening?.catch(() => undefined))?.close();
  }

  #locate(question: string): string {
    return join(this.#project.root, '.trialbook/cache/judge', `${question.replace(/^v\d+:/, '')}.json`);
  }
}

/** Gives the context a judge, if these scenarios need one and there is one. */
export function appointJudge(
  context: Surroundings,
  project: Project,
  scenarios: Pick<Scenario, 'checks'>[],
  run: Fallback,
  meter: Meter,
): void {
  const choice = chooseJudge(project, scenarios, run);
  context.judge = choice && new Judge(context, project, choice, meter);
}

/** The judge that `appointJudge` would give. Its model is absent where that is the user's default for the host. */
export function identifyJudge(
  project: Project,
  scenarios: Pick<Scenario, 'checks'>[],
  run: Fallback,
): JudgeIdentity | undefined {
  const choice = chooseJudge(project, scenarios, run);
  return choice && { host: choice.host.name, model: choice.model, votes: choice.votes };
}

/** What a stored run's judge was, or would have been. A scripted run that had none still uses no login without `--judge`. */
export function recallJudge({ judge, host, requestedModel, scripted }: Plan['meta'], mayLogIn = false): Fallback {
  return judge ? { ...judge, isJudge: true } : { host, model: requestedModel, ...(scripted && { mayLogIn }) };
}

export function warnOfUnjudged(
  { judge }: { judge?: object },
  scenarios: Pick<Scenario, 'name' | 'checks'>[],
): Diagnostic[] {
  const names = scenarios.flatMap(({ name, checks }) => (!judge && hasJudged(checks) ? name : []));
  const message = `No judge is asked, so the judge checks of ${formatList(names)} are not run`;
  const next = 'Add --judge to run them with your login, which costs money. eval.judge chooses the host and the model.';
  return names.length > 0 ? [warning('judge-not-run', message, { next })] : [];
}

/** For a command that pays only for a judge: an error if it had to stop asking. */
export function checkJudgeStop({ judge, createRedactor }: Surroundings & { createRedactor(): Redactor }): Diagnostic[] {
  if (!judge?.refusal) return [];
  const remedy = judge.isDown ? 'Check that the judge can answer' : 'Raise the cap if you can';
  const next = `${remedy}, then repeat the command. Votes that were cast are not paid for again.`;
  return [
    error('judge-stopped', createRedactor().text(`The judge was asked no more, since ${judge.refusal}`), { next }),
  ];
}

/** Whether a trial has no grade only because its judge failed, or a cap kept it from being asked. */
export function lacksJudge({ fault, checks }: Trial): boolean {
  return (
    fault === 'check' && Boolean(checks?.some(({ evidence }) => evidence.unjudged && evidence.unjudged !== 'absent'))
  );
}
