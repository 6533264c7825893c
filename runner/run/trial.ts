import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Host, Session } from '../hosts/host.ts';
import { freezeChanges } from '../sandbox/freeze.ts';
import { TooManyEntries } from '../sandbox/scan.ts';
import { messageOf } from '../schema/diagnostic.ts';
import type { Harness } from '../schema/files.ts';
import { type Trial, totalTokens } from '../schema/trial.ts';
import { Bundle } from '../store/bundle.ts';
import { formatInstant } from '../store/identity.ts';
import { attemptFolder } from '../store/layout.ts';
import { captureChanges } from './capture.ts';
import { gradeWork, joinFiles, judgeChecks } from './grade.ts';
import type { Lab } from './lab.ts';
import type { Script } from './scripts.ts';
import { openSandbox, type Sandbox, SetupFailure, type Stage } from './stage.ts';

export interface TrialRequest {
  stage: Stage;
  harness: Harness;
  agent?: string;
  script?: Script;
  i: number;
  attempt: number;
  timeoutMs: number;
  maxTokens: number;
  excludesCacheReads?: boolean;
  /** An empty folder, which the caller removes or keeps. */
  parent: string;
  onTokens(tokens: number): void;
}

export interface TrialResult {
  /** Redacted. */
  trial: Trial;
  evidence: Map<string, Buffer>;
  retryAfterMs?: number;
  /** The temporary folder is full, so no later trial could be graded either. */
  outOfSpace: boolean;
}

const ERROR_CHARS = 2000;

type Ending = Pick<Trial, 'verdict'> & Partial<Trial>;

/** Sandbox, host, frozen changes, checks, redaction. Undefined when the run was interrupted before the agent finished. */
export async function runTrial(lab: Lab, host: Host, request: TrialRequest): Promise<TrialResult | undefined> {
  const { stage, i, attempt, parent, script } = request;
  const [startedAt, started] = [formatInstant(), performance.now()];
  let session: Session | undefined;
  let bundle: Bundle | undefined;
  const openBundle = (): Bundle =>
    new Bundle(
      attemptFolder({ scenario: stage.scenario.name, i }, attempt),
      lab.createRedactor(join(parent, 'project')),
    );
  let ending: Ending;
  try {
    const sandbox = await openSandbox(lab, stage, parent);
    session = await startHost(lab, host, sandbox, request);
    if (session.end.status === 'interrupted') return undefined;
    // Only now, since a host may have refreshed its credentials.
    bundle = openBundle();
    ending = await judgeSession(lab, host, request, { sandbox, session, bundle });
    // The agent's own writes may have been refused.
    if (ending.verdict === 'fail' && lab.workspace.isFull()) {
      ending = { ...ending, verdict: 'infra-error', fault: 'sandbox', error: 'the temporary folder is full' };
    }
  } catch (thrown) {
    if (lab.signal.aborted && !session) return undefined;
    const fault = thrown instanceof SetupFailure ? 'setup' : 'sandbox';
    const isAgents = session && thrown instanceof TooManyEntries;
    ending = { ...(isAgents ? { verdict: 'fail' } : { verdict: 'infra-error', fault }), error: messageOf(thrown) };
  }
  bundle ??= openBundle();
  const { verdict, error, ...details } = ending;
  const trial: Trial = {
    ...{ i, verdict, durationMs: Math.round(performance.now() - started) },
    ...(session && keepSession(session, bundle)),
    ...(error !== undefined && { error: bundle.quote(error, ERROR_CHARS) }),
    ...{ attempt, startedAt, sample: script?.sample },
    ...details,
  };
  const retryAfterMs = session?.end.status === 'fault' ? session.end.retryAfterMs : undefined;
  const outOfSpace = verdict === 'infra-error' && lab.workspace.isFull();
  return { trial: bundle.redactor.record(trial), evidence: bundle.files, retryAfterMs, outOfSpace };
}

function startHost(lab: Lab, host: Host, { parent, folder }: Sandbox, request: TrialRequest): Promise<Session> {
  const { stage, i, agent, harness, script, timeoutMs, maxTokens, excludesCacheReads, onTokens } = request;
  const state = join(parent, 'state');
  mkdirSync(state);
  return host.runSession({
    ...{ sandbox: folder, state, scenario: stage.scenario.name, trial: i, prompt: stage.scenario.task.prompt },
    ...{ agent, harness, script, timeoutMs, maxTokens, excludesCacheReads, onTokens },
    signal: lab.signal,
    confinement: lab.confine([folder, state], true),
  });
}

/** Every ending keeps the agent's changes. Only a completed session is checked. */
async function judgeSession(
  lab: Lab,
  host: Host,
  { stage, timeoutMs, maxTokens }: TrialRequest,
  { sandbox, session, bundle }: { sandbox: Sandbox; session: Session; bundle: Bundle },
): Promise<Ending> {
  const { end, transcript } = session;
  const frozen = freezeChanges(sandbox.folder, sandbox.baseline, (path) => host.isBookkeeping(path));
  const captured = await captureChanges(lab, sandbox, frozen, bundle);
  if (end.status === 'fault') return { verdict: 'infra-error', fault: end.fault, error: end.message, ...captured };
  if (end.status === 'cut-short') return { verdict: 'fail', cutShort: end.cause, error: end.message, ...captured };
  if (end.status === 'timeout') return { verdict: 'timeout', error: `trial exceeded ${timeoutMs}ms`, ...captured };
  if (end.status !== 'completed')
    return { verdict: 'budget-exceeded', error: `trial exceeded ${maxTokens} tokens`, ...captured };

  const answer = { text: session.answer, cut: session.answerCut ?? false };
  const { checks, files } = await gradeWork(lab, stage, sandbox, { frozen, answer, transcript }, bundle);
  return { ...judgeChecks(checks), checks, ...captured, files: joinFiles(captured.files, files) };
}

function keepSession(session: Session, bundle: Bundle): Partial<Trial> {
  const { durationMs, usage, cost, model, warnings, transcript, end } = session;
  const answer = session.answer === '' ? undefined : bundle.add('answer.txt', Buffer.from(session.answer));
  const denied = (transcript?.events ?? []).flatMap((event) =>
    event.type === 'tool' && event.status === 'denied'
      ? bundle.quote(`${event.tool} ${event.target ?? ''}`.trim(), 200)
      : [],
  );
  return {
    durationMs,
    ...(usage && { tokens: totalTokens(usage), usage }),
    ...(!usage && end.status !== 'fault' && { budgetUnmonitored: true }),
    ...{ cost, model },
    ...(denied.length > 0 && { denied: [...new Set(denied)].slice(0, 20) }),
    ...(warnings.length > 0 && { warnings }),
    answer: answer && session.answerCut ? { ...answer, state: 'cut' } : answer,
    transcript: transcript && bundle.addTranscript(transcript),
  };
}
