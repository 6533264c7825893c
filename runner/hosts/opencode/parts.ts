import { contentText, type Fields, fields, list, number, string } from '../../common/json.ts';
import { totalTokens, type Usage } from '../../schema/trial.ts';
import {
  type CutShort,
  classify,
  cutShort,
  type Failure,
  fail,
  findCutShort,
  isOutage,
  listQuotedCodes,
} from '../session/faults.ts';
import type { Origin, Recorder } from '../session/transcript.ts';
import { addUsage, NO_USAGE } from '../session/usage.ts';

const DENIAL = /rule which prevents you|rejected permission|^permission denied|unavailable tool|^no tool named/i;

/** By the reason that a step gives for its end, or by the kind of an error. */
const CAUSES = new Map<unknown, CutShort['cause']>([
  ['content-filter', 'refusal'],
  ['provider.content-filter', 'refusal'],
  ['ContentFilterError', 'refusal'],
  ['length', 'output-limit'],
  ['output-limit', 'output-limit'],
  ['MessageOutputLengthError', 'output-limit'],
  ['ContextOverflowError', 'context'],
]);

/** What happened in a session, gathered from OpenCode's event stream or from its database. Both hold the same parts. */
export class Parts {
  readonly recorder: Recorder;
  usage?: Usage;
  cost?: number;
  /** Why the main agent's last step ended. */
  finish?: string;
  /** The error that ended the main agent, and the first outage that ended a subagent. */
  failure?: Failure | CutShort;
  subagentFailure?: Failure;
  /** The main agent's model calls that have ended. */
  calls = 0;
  usedTool = false;
  usedSubagent = false;
  /** Version 1 reports an overflow as an error, and exits 1, even when it compacts and carries on. */
  survivedOverflow = false;
  /** Version 1 loads a skill with ripgrep, and carries on when it has none. */
  lacksRipgrep = false;

  /** What the database says of the main agent. */
  agent?: string;
  model?: string;
  readonly #messages = new Set<unknown>();

  constructor(recorder: Recorder) {
    this.recorder = recorder;
  }

  /** A row is one part of a message in version 1, and a whole message in version 2. */
  addRow(row: Fields, place: (time: unknown, subagent?: string) => Origin): void {
    const isNewMessage = this.#messages.size < this.#messages.add(row.step).size;
    if (row.isTooLarge) this.recorder.markOverflow();
    const message = fields(row, 'message');
    const origin = place(row.time, row.parent ? (string(message.agent) ?? 'subagent') : undefined);
    // A summary is the host's own request, and no part of the answer.
    if (row.type === 'compaction' || message.summary === true) {
      if (!isNewMessage) return;
      this.addCost(message);
      if (!message.error) this.recorder.markCompacted(origin);
      else if (message.summary) this.addError(message.error, origin);
      return;
    }
    const { shellID, exit } = fields(message, 'metadata');
    if (shellID) this.recorder.finishRunning(shellID, number(exit), row.time);
    if (row.type !== 'assistant') return;
    if (!origin.subagent) {
      const { providerID, modelID, id } = { ...message, ...fields(message, 'model') };
      this.agent ??= string(message.agent);
      // A request that was refused has a message too.
      const hasAnswered = totalTokens(readUsage(message.tokens)) > 0 || Boolean(message.finish && !message.error);
      if (hasAnswered) this.model ??= string(providerID) && `${providerID}/${modelID ?? id}`;
    }
    for (const part of [row.part, ...list(message.content)]) this.addPart(fields(part), origin);
    if (message.content) this.addStep(message, string(message.finish), origin);
    if (message.error && isNewMessage) this.addError(message.error, origin);
  }

  addPart(part: Fields, origin: Origin): void {
    if (part.type === 'tool') this.#addCall(part, origin);
    if (part.type === 'step-finish') this.addStep(part, string(part.reason), origin);
    if (part.type === 'reasoning') this.recorder.think(string(part.text) ?? '', origin);
    const text = part.type === 'text' && !part.synthetic ? string(part.text) : undefined;
    if (text) this.recorder.say('assistant', text, origin);
  }

  addStep(step: Fields, finish: string | undefined, origin: Origin): void {
    this.addCost(step);
    if (origin.subagent) return;
    this.finish = finish;
    this.calls++;
    if (finish === 'length') this.recorder.answer.cut();
    if (finish === 'stop') this.recorder.answer.endTurn();
    if (finish !== 'stop' && finish !== 'tool-calls') return;
    if (this.failure?.status !== 'cut-short' || this.failure.cause !== 'context') return;
    this.failure = undefined;
    this.survivedOverflow = true;
  }

  addCost(step: Fields): void {
    if (step.tokens) this.usage = addUsage(this.usage ?? NO_USAGE, readUsage(step.tokens));
    if (number(step.cost) !== undefined) this.cost = (this.cost ?? 0) + Number(step.cost);
  }

  addError(error: unknown, origin: Origin): void {
    const failure = readFailure(error);
    this.recorder.notice('error', failure.message, origin);
    if (!origin.subagent) this.failure ??= failure;
    else if (isOutage(failure)) this.subagentFailure ??= failure;
  }

  /** Set when the main agent's last reply was a refusal, or was cut off. */
  get cutShort(): CutShort | undefined {
    const cause = CAUSES.get(this.finish);
    return cause && cutShort(cause);
  }

  #addCall(part: Fields, origin: Origin): void {
    const state = fields(part, 'state');
    const name = string(part.tool ?? part.name) ?? 'unknown';
    // Version 1 turns a call to a tool that is not on offer into a call to `invalid`.
    const meant = name === 'invalid' ? string(fields(state, 'input').tool) : undefined;
    const event = this.recorder.call(meant ?? name, meant ? undefined : state.input, origin);
    this.usedTool = true;
    if (event.tool === 'subagent') this.usedSubagent = true;
    const metadata = { ...fields(state, 'metadata'), ...fields(state, 'metadata', 'metadata') };
    if (name === 'execute') this.#addInnerCalls(metadata.toolCalls, origin);
    if (state.status !== 'completed' && state.status !== 'error') return;
    const error = string(state.error) ?? string(fields(state, 'error').message);
    const output = error ?? string(state.output) ?? contentText(state.content);
    const isRefused = state.status === 'error' || meant !== undefined;
    const wasKilled = metadata.timeout === true || (event.tool === 'shell' && metadata.exit === null);
    const hasFailed = isRefused || wasKilled || metadata.error === true || (number(metadata.exit) ?? 0) > 0;
    const status = isRefused && DENIAL.test(output) ? 'denied' : hasFailed ? 'error' : 'ok';
    this.recorder.finish(event, status, output, fields(state, 'time').end ?? fields(part, 'time').completed);
    if (wasKilled) event.unended = true;
    if (metadata.status === 'running') this.recorder.markRunning(metadata.shellID, event);
    if (event.tool === 'skill' && isRefused && /ripgrep/i.test(output)) this.lacksRipgrep = true;
  }

  /** Version 2 calls MCP tools and the web from code that `execute` runs. They get the names that version 1 gives. */
  #addInnerCalls(calls: unknown, origin: Origin): void {
    for (const { tool, input, status } of list(calls).map((call) => fields(call))) {
      const name = tool === 'fetch' ? 'webfetch' : (string(tool) ?? 'unknown').replaceAll('.', '_');
      const event = this.recorder.call(name, input, origin);
      if (status === 'completed') this.recorder.finish(event, 'ok', '');
      if (status === 'error') this.recorder.finish(event, name === 'webfetch' ? 'denied' : 'error', '');
    }
  }
}

export function readUsage(tokens: unknown): Usage {
  const { input, output, reasoning } = fields(tokens);
  const { read, write } = fields(tokens, 'cache');
  return {
    input: number(input) ?? 0,
    output: (number(output) ?? 0) + (number(reasoning) ?? 0),
    cacheRead: number(read) ?? 0,
    cacheWrite: number(write) ?? 0,
  };
}

/** Version 1 has `{ name, data }`, and version 2 `{ type, message, status }`. */
export function readFailure(error: unknown, retryAfterMs?: number): Failure | CutShort {
  const details = { ...fields(error), ...fields(error, 'data') };
  const kind = string(details.name ?? details.type) ?? 'error';
  const words = string(details.message) ?? kind;
  const status = number(details.statusCode ?? details.status);
  const message = status ? `${words} (HTTP ${status})` : words;
  if (/^Agent not found/.test(words)) return fail('harness-not-loaded', message);
  const codes = listQuotedCodes(`${words} ${details.responseBody ?? fields(details, 'response').body}`);
  const cause = CAUSES.get(kind);
  // OpenCode itself takes "Request too large" for an overflow, whatever the limit.
  const isLimited = classify(words, status, 'host', codes) === 'rate-limit';
  const rejected =
    cause && !(cause === 'context' && isLimited) ? cutShort(cause, message) : findCutShort(message, status, codes);
  if (rejected) return rejected;
  // Version 2 is a client and a server. This is the client's word for a server that has gone.
  if (kind === 'unknown' && words.startsWith('Transport:'))
    return fail('host', `OpenCode lost its own server: ${words}`);
  if (kind === 'ProviderAuthError' || (kind === 'provider.auth' && !status)) return fail('auth', message);
  if (kind === 'provider.no-route') return fail('model-unavailable', message);
  const isRemote = kind === 'APIError' || /^provider\.(internal|transport|timeout)/.test(kind);
  const asked = Number(fields(details, 'responseHeaders')['retry-after']) * 1000;
  return fail(classify(words, status, isRemote ? 'provider' : 'host', codes), message, retryAfterMs ?? number(asked));
}
