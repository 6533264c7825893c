import { contentText, type Fields, fields, list, number, string, strings } from '../../common/json.ts';
import type { ToolEvent } from '../../schema/transcript.ts';
import { type CutShort, classify, cutShort, type Failure, fail, findCutShort, isOutage } from '../session/faults.ts';
import { type Origin, Recorder } from '../session/transcript.ts';
import { HOST_RETRIES, type Watch } from '../session/watch.ts';
import { Activity } from './activity.ts';
import { Meter } from './meter.ts';

type Listener = Pick<Watch, 'count' | 'retry' | 'recover' | 'waitFor'>;

/** For versions that give no decision with a call's result. */
const DENIAL = /No such tool available|requested permission|denied by your permission settings/;

/** Reads Claude Code's `stream-json` events as they arrive. */
export class ClaudeStream {
  readonly recorder: Recorder;
  readonly meter = new Meter();
  init?: Fields;
  /** The last one: a subagent in the background leads to a second. */
  result?: Fields;
  /** The main agent's failed request, if it got no answer after it. */
  failure?: Failure | CutShort;
  subagentFailure?: Failure;
  model?: string;
  readonly #listener: Listener;
  readonly #preloads: ReadonlyMap<string, string[]>;
  readonly #calls = new Map<unknown, ToolEvent>();
  readonly #running = new Map<unknown, ToolEvent>();
  readonly activity = new Activity(this.#running);
  readonly #callCounts = new Map<unknown, number>();
  readonly #denied = new Set<unknown>();

  /** `preloads` has the skills that each subagent starts with. */
  constructor(
    request: { prompt: string; sandbox: string },
    listener: Listener,
    preloads = new Map<string, string[]>(),
  ) {
    this.recorder = new Recorder(request);
    this.#listener = listener;
    this.#preloads = preloads;
  }

  read(event: Fields, atMs: number): void {
    const parent = string(event.parent_tool_use_id);
    const subagent = parent && (string(event.subagent_type) ?? this.#calls.get(parent)?.target ?? parent);
    const origin = { atMs, ...(subagent && { subagent }) };
    if (event.type === 'system') this.#readSystem(event, origin);
    if (event.type === 'assistant') this.#readReply(event, origin);
    if (event.type === 'user') this.#readResults(event);
    if (event.type === 'result') this.result = event;
    if (fields(event, 'event').type === 'message_start') this.#listener.recover();
    const stop = parent
      ? undefined
      : (fields(event, 'event', 'delta').stop_reason ?? fields(event, 'message').stop_reason);
    if (stop === 'max_tokens') this.recorder.answer.cut();
    if (stop === 'end_turn') this.recorder.answer.endTurn();
    const awaited = this.activity.read(event);
    if (awaited) this.#listener.waitFor(awaited);
    this.meter.read(event);
    if (this.meter.usage) this.#listener.count(this.meter.usage);
  }

  #readSystem(event: Fields, origin: Origin): void {
    if (event.subtype === 'init') this.init ??= event;
    if (event.subtype === 'permission_denied') this.#denied.add(event.tool_use_id);
    if (event.subtype === 'compact_boundary') this.recorder.notice('info', 'The conversation was compacted.', origin);
    if (event.subtype === 'task_notification') {
      const made = number(fields(event, 'usage').tool_uses) ?? 0;
      if (made > (this.#callCounts.get(event.tool_use_id) ?? 0)) this.#missSubagent();
    }
    if (event.subtype !== 'api_retry') return;
    const status = number(event.error_status);
    const message = `A request to the model failed: ${string(event.error) ?? 'error'}${status ? ` (HTTP ${status})` : ''}`;
    this.recorder.notice('warning', `${message}. The host tries again.`, origin);
    // The provider's words come only with the last try, so a rejected key is left to run out of tries too.
    const fault = status === 429 ? 'rate-limit' : 'provider';
    const times = Math.min(number(event.attempt) ?? 1, HOST_RETRIES);
    this.#listener.retry(fail(fault, message, number(event.retry_delay_ms)), times);
  }

  #readReply(event: Fields, origin: Origin): void {
    const { content, model } = fields(event, 'message');
    if (model === '<synthetic>') {
      if (!event.error) return;
      const failure = readFailure(contentText(content), event);
      this.recorder.notice('error', failure.message, origin);
      if (!origin.subagent) this.failure = failure;
      else if (isOutage(failure)) this.subagentFailure ??= failure;
      return;
    }
    this.#listener.recover();
    if (!origin.subagent) {
      this.model ??= string(model);
      this.failure = undefined;
    } else if (!this.#callCounts.has(event.parent_tool_use_id)) {
      this.#callCounts.set(event.parent_tool_use_id, 0);
      for (const skill of this.#preloads.get(origin.subagent) ?? []) {
        this.recorder.loadSkill(skill, "Preloaded by the subagent's definition.", origin);
      }
    }
    for (const block of list(content).map((item) => fields(item))) {
      const text = block.type === 'text' ? string(block.text) : undefined;
      if (text) this.recorder.say('assistant', text, origin);
      if (block.type !== 'tool_use' || this.#calls.has(block.id)) continue;
      const call = this.recorder.call(string(block.name) ?? 'unknown', block.input, origin);
      this.#calls.set(block.id, call);
      this.#running.set(block.id, call);
      this.#callCounts.set(event.parent_tool_use_id, (this.#callCounts.get(event.parent_tool_use_id) ?? 0) + 1);
    }
  }

  #readResults(event: Fields): void {
    const metas = list(event.tool_result_meta).map((meta) => fields(meta));
    const wasStopped = metas.some((meta) => meta.call_ended === 'stopped_during_run');
    for (const meta of metas) if (fields(meta, 'permission_decision').decision === 'reject') this.#denied.add(meta.id);
    for (const block of list(fields(event, 'message').content).map((item) => fields(item))) {
      const call = block.type === 'tool_result' ? this.#calls.get(block.tool_use_id) : undefined;
      this.#running.delete(block.tool_use_id);
      if (!call || wasStopped) continue;
      const output = contentText(block.content);
      const isDenied = this.#denied.has(block.tool_use_id) || DENIAL.test(output);
      this.recorder.finish(call, block.is_error !== true ? 'ok' : isDenied ? 'denied' : 'error', output);
      if (call.tool === 'workflow' && call.status === 'ok') this.#missSubagent();
    }
  }

  #missSubagent(): void {
    this.recorder.markMissing('Claude Code did not report every call that its subagents made.');
  }
}

/** From an `assistant` event that stands for an error, or from a `result`. */
export function readFailure(words: string, event: Fields): Failure | CutShort {
  const said = string(fields(event, 'api_error_params').server_message);
  const told =
    words || strings(event.errors).join(' ') || `Claude Code ended with ${string(event.subtype) ?? 'an error'}.`;
  const message = said && !told.includes(said) ? `${told} (${said})` : told;
  const status = number(event.api_error_status) ?? number(Number(/API Error: (\d{3})\b/.exec(message)?.[1]));
  if ((event.stop_reason ?? fields(event, 'message').stop_reason) === 'refusal') return cutShort('refusal', message);
  const codes = strings([event.error, event.api_error_type]);
  const rejected = findCutShort(message, status, codes);
  if (rejected) return rejected;
  if (event.error === 'max_output_tokens') return cutShort('output-limit', message);
  return fail(classify(message, status, 'host', codes), message);
}
