import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../common/diagnostic.ts';
import { plural } from '../common/units.ts';
import { joinFiles } from '../grading/grade.ts';
import type { Host, SessionEnd, SessionRequest, SessionResult } from '../hosts/host.ts';
import { converse } from '../hosts/session/conversation.ts';
import { fail } from '../hosts/session/faults.ts';
import { findPrivateFiles } from '../sandbox/private.ts';
import { TooManyEntries } from '../sandbox/scan.ts';
import { locateSandbox } from '../sandbox/workspace.ts';
import type { Harness } from '../schema/files.ts';
import type { Dropped } from '../schema/plan.ts';
import { listPrompts } from '../schema/scenario.ts';
import { decideVerdict } from '../schema/score.ts';
import { listTestedSkills } from '../schema/stored-scenario.ts';
import { isGraded, type Note, type Trial, totalTokens } from '../schema/trial.ts';
import { Bundle } from '../store/bundle.ts';
import { formatInstant } from '../store/identity.ts';
import { attemptFolder } from '../store/layout.ts';
import type { StepLine } from '../store/live.ts';
import { findReadAnswer } from './answers/find.ts';
import { freezeWork } from './branches/freeze.ts';
import { captureChanges, keepSession } from './capture.ts';
import { addSteps } from './change-steps.ts';
import type { RunContext } from './context.ts';
import { openSandbox, type PreparedScenario, type Sandbox } from './prepare.ts';
import type { Script } from './scripts.ts';
import type { Services } from './services.ts';
import { withServices } from './services.ts';
import { SetupFailure } from './setup.ts';
import { OpenStandIns } from './stand-ins/open.ts';
import { followSteps } from './steps.ts';
import { listBroken } from './unfinished.ts';
import { gradeSafely, gradeSandbox } from './work.ts';

export interface TrialRequest {
  prepared: PreparedScenario;
  harness: Harness;
  agent?: string;
  script?: Script;
  i: number;
  attempt: number;
  round?: Trial['round'];
  timeoutMs: number;
  maxTokens: number;
  maxTurns?: number;
  excludesCacheReads?: boolean;
  /** An empty folder, which the caller removes or keeps. */
  parent: string;
  onTokens(tokens: number): void;
  onStep(step: StepLine): void;
  /** Takes what was spent on work that a signal cut off. */
  onDropped(spent: Omit<Dropped, 'scenario'>): void;
  /** Stores the session before checks that take time, so that it outlives a run that dies meanwhile. */
  storeSession(trial: Trial, evidence: Map<string, Buffer>): Promise<void>;
}

export interface TrialResult {
  /** Redacted. */
  trial: Trial;
  evidence: Map<string, Buffer>;
  /** The run was interrupted during the checks, so the stored session is all there is. */
  ungraded?: boolean;
  retryAfterMs?: number;
  /** The temporary folder is full, so no later trial could be graded either. */
  outOfSpace: boolean;
}

const ERROR_CHARS = 2000;

type TrialEnd = Pick<Trial, 'verdict'> & Partial<Trial>;

const UNGRADED: TrialEnd = { verdict: 'infra-error', fault: 'check', error: 'the run ended before the checks did' };

/** Sandbox, host, frozen changes, checks, redaction. Undefined when the run was interrupted before the agent finished. */
export async function runTrial(
  context: RunContext,
  host: Host,
  request: TrialRequest,
): Promise<TrialResult | undefined> {
  const { prepared, i, attempt, parent, script } = request;
  const { name, task } = prepared.scenario;
  const [startedAt, started] = [formatInstant(), performance.now()];
  const facts: Partial<Trial> = {};
  const notes: Note[][] = [];
  let session: SessionResult | undefined;
  let bundle: Bundle | undefined;
  const openBundle = (): Bundle => {
    bundle ??= new Bundle(
      attemptFolder({ scenario: name, i }, attempt),
      context.createRedactor(locateSandbox(parent)),
      findPrivateFiles(prepared),
    );
    return bundle;
  };
  const record = ({ verdict, error, ...details }: TrialEnd): Trial =>
    openBundle().record({
      i,
      verdict,
      durationMs: Math.round(performance.now() - started),
      attempt,
      startedAt,
      harnessFingerprint: request.harness.fingerprint,
      round: request.round,
      sample: script?.sample,
      ...facts,
      ...details,
      ...(error !== undefined && { error: openBundle().quote(error, ERROR_CHARS) }),
      ...(notes.flat().length > 0 && { warnings: notes.flat() }),
    });

  const play = async (sandbox: Sandbox, services: Services): Promise<TrialEnd | undefined> => {
    session = await runSession(context, host, sandbox, services.port, request);
    if (session.end.status === 'interrupted') {
      if (session.usage) request.onDropped({ tokens: totalTokens(session.usage), cost: session.cost });
      return undefined;
    }
    notes.push(session.warnings, services.warnings);
    // Only now, since a host may have refreshed its credentials.
    const evidence = openBundle();
    Object.assign(facts, keepSession(session, evidence));
    const isOthers = (path: string): boolean => host.isBookkeeping(path) || services.isOwn(path);
    const left = await freezeWork(context, prepared, sandbox, isOthers);
    notes.push(left.notes);
    const frozen = addSteps(left.frozen, sandbox.folder, session.transcript);
    // Every ending keeps the agent's changes, and only a completed session is checked.
    const { facts: changes, diff } = await captureChanges(context, sandbox, frozen, evidence);
    Object.assign(facts, changes);
    const isConfined = context.machine.confines(host.role ?? 'session');
    const sighting = { project: context.machine.project, sandbox: sandbox.folder, isConfined };
    if (session.end.status !== 'completed') {
      const ending = describeUnfinished(session.end, request);
      const done = { transcript: session.transcript, changes: frozen.changes };
      return isGraded(ending) ? { ...ending, checks: await listBroken(prepared, done, evidence) } : ending;
    }
    const read = findReadAnswer(prepared, session.transcript, sighting);
    if (read)
      return {
        verdict: 'fail',
        cutShort: 'read-answers',
        error: `the agent read ${read}, which gives the answer away`,
      };
    const answer = { text: session.answer, cut: session.answerCut ?? false };
    const work = { task, frozen, diff, answer, transcript: session.transcript, port: services.port };
    const unchecked = new Map(evidence.files);
    const { grading, isStored } = await gradeSafely(
      prepared.scenario,
      () => gradeSandbox(context, prepared, sandbox, work, evidence),
      () => request.storeSession(record(UNGRADED), unchecked),
    );
    const verdict = decideVerdict(grading.checks);
    if (isStored && context.signal.aborted && verdict.fault) {
      if (grading.judge) request.onDropped({ judge: grading.judge });
      return UNGRADED;
    }
    notes.push(grading.warnings);
    return { ...verdict, checks: grading.checks, judge: grading.judge, files: joinFiles(facts.files, grading.files) };
  };

  let ending: TrialEnd | undefined;
  try {
    const sandbox = await openSandbox(prepared, parent);
    Object.assign(facts, sandbox.facts);
    notes.push(sandbox.warnings);
    ending = await withServices(context, task, sandbox, async (services) => {
      const played = await play(sandbox, services);
      const isDoubtful = played?.verdict === 'timeout' || (played?.verdict === 'fail' && !played.cutShort);
      const work = { transcript: session?.transcript, changes: facts.changes ?? [] };
      const error = isDoubtful && (await services.findOutage(work));
      return error ? { verdict: 'infra-error', fault: 'setup', error, judge: played.judge } : played;
    });
    // The agent's own writes may have been refused.
    if (ending?.verdict === 'fail' && context.workspace.isFull()) {
      ending = { ...ending, verdict: 'infra-error', fault: 'sandbox', error: 'the temporary folder is full' };
    }
  } catch (thrown) {
    if (context.signal.aborted && !session) return undefined;
    const fault = thrown instanceof SetupFailure ? 'setup' : 'sandbox';
    const isAgents = session && thrown instanceof TooManyEntries;
    ending = { ...(isAgents ? { verdict: 'fail' } : { verdict: 'infra-error', fault }), error: messageOf(thrown) };
  }
  if (!ending) return undefined;
  return {
    trial: record(ending),
    evidence: openBundle().files,
    ungraded: ending === UNGRADED,
    retryAfterMs: session?.end.status === 'fault' ? session.end.retryAfterMs : undefined,
    outOfSpace: ending.verdict === 'infra-error' && context.workspace.isFull(),
  };
}

async function runSession(
  context: RunContext,
  host: Host,
  sandbox: Sandbox,
  port: number,
  request: TrialRequest,
): Promise<SessionResult> {
  const { prepared, i, agent, harness, script, timeoutMs, maxTokens, maxTurns, excludesCacheReads, onTokens } = request;
  const { name, task } = prepared.scenario;
  const state = join(sandbox.parent, 'h');
  mkdirSync(state);
  const prompts = listPrompts(task);
  // The variable's name would tell the agent that this is a test, so it gets it only when it has a use for it.
  const texts = [...prompts, ...harness.files.map(({ content }) => content)];
  const needsPort = task.services?.length || texts.some((text) => text.includes('TRIALBOOK_PORT'));
  const standIns = new OpenStandIns(prepared);
  await standIns.start(sandbox, state);
  const wanted: SessionRequest = {
    standIns: standIns.programs,
    sandbox: sandbox.folder,
    state,
    scenario: name,
    trial: i,
    port,
    env: needsPort ? { TRIALBOOK_PORT: String(port) } : {},
    agent,
    harness,
    script,
    stopAtSkill: task.stopAtSkill,
    testedSkills: listTestedSkills(prepared.scenario.checks),
    timeoutMs,
    maxTokens,
    maxTurns,
    excludesCacheReads,
    onTokens,
    onStep: followSteps(
      () => new Bundle('', context.createRedactor(sandbox.folder), findPrivateFiles(prepared)),
      request.onStep,
    ),
    signal: context.signal,
    machine: context.machine,
  };
  try {
    const session = await host.openSession(wanted);
    const user = standIns.createUser();
    const result = await converse(session, wanted, task.prompt, user).finally(session.close);
    const { transcript, notes } = standIns.finish(result.transcript);
    const unloaded = result.end.status === 'completed' && standIns.findUnloaded();
    const end = unloaded ? fail('host', `The host did not load the mocked server "${unloaded}".`) : result.end;
    return { ...result, end, transcript, warnings: [...result.warnings, ...notes] };
  } finally {
    standIns.close();
  }
}

function describeUnfinished(end: SessionEnd, { timeoutMs, maxTokens, maxTurns = 0 }: TrialRequest): TrialEnd {
  if (end.status === 'fault') return { verdict: 'infra-error', fault: end.fault, error: end.message };
  if (end.status === 'cut-short') return { verdict: 'fail', cutShort: end.cause, error: end.message };
  if (end.status === 'timeout') return { verdict: 'timeout', error: `trial exceeded ${timeoutMs}ms` };
  if ('limit' in end)
    return { verdict: 'budget-exceeded', limit: end.limit, error: `trial exceeded ${plural(maxTurns, 'model call')}` };
  return { verdict: 'budget-exceeded', error: `trial exceeded ${maxTokens} tokens` };
}
