import { contentText, type Fields, fields, list, number, string, strings } from '../../common/json.ts';
import type { ProcessResult } from '../../process/run.ts';
import type { ToolEvent } from '../../schema/transcript.ts';
import type { SessionEnd } from '../host.ts';
import { type CutShort, type Failure, fail, failUnfinished, isOutage } from '../session/faults.ts';
import type { Reader, Reading } from '../session/reading.ts';
import { findSlashCommand } from '../session/slash.ts';
import type { Origin } from '../session/transcript.ts';
import { HOST_RETRIES } from '../session/watch.ts';
import { lastWords } from '../session/words.ts';
import { Activity } from './activity.ts';
import { readFailure } from './failure.ts';
import { Meter, type Spent } from './meter.ts';
import { isOffered, listPreloads, noteHiddenDescriptions, noteLeftover, noteStart } from './notes.ts';
import { findUnloadedPlugin } from './plugins.ts';

/** For versions that give no decision with a call's result. */
const DENIAL =
  /No such tool available|requested permission|denied by your permission settings|^The user doesn't want to proceed|^Permission to use \w+ .*has been denied|^PreToolUse:\w+ hook (blocking )?error/;

const TIMED_OUT = /^(Exit code \d+\n)?Command timed out/;
const BACKGROUNDED = /^Command .{0,80}background.{0,20}ID: (\w+)/m;

/** Reads Claude Code's `stream-json` events. Its log has messages of the same form, and what the model was given. */
export class ClaudeReader implements Reader {
  readonly #reading: Reading;
  readonly #meter = new Meter();
  /** The skills that each subagent starts with. */
  readonly #preloads: ReadonlyMap<string, string[]>;
  readonly #calls = new Map<unknown, ToolEvent>();
  readonly #running = new Map<unknown, ToolEvent>();
  readonly #activity = new Activity(this.#running);
  readonly #callCounts = new Map<unknown, number>();
  readonly #denied = new Set<unknown>();
  /** By task. A quick one may end before its call has returned. */
  readonly #exits = new Map<unknown, number>();
  #init?: Fields;
  /** The last one: a subagent in the background leads to a second. */
  #result?: Fields;
  /** The main agent's failed request, if it got no answer after it. */
  #failure?: Failure | CutShort;
  #subagentFailure?: Failure;

  /** `earlier` is what the conversation's earlier turns spent. */
  constructor(reading: Reading, earlier?: Spent) {
    this.#reading = reading;
    this.#meter.earlier = earlier;
    this.#preloads = listPreloads(reading.request);
  }

  readPrinted(event: Fields): void {
    const { watch, recorder } = this.#reading;
    this.readMessage(event, undefined);
    if (event.type === 'result') this.#result = event;
    if (fields(event, 'event').type === 'message_start') watch.recover();
    const stop = event.parent_tool_use_id
      ? undefined
      : (fields(event, 'event', 'delta').stop_reason ?? fields(event, 'message').stop_reason);
    if (stop === 'max_tokens') recorder.answer.cut();
    if (stop === 'end_turn') recorder.answer.endTurn();
    const awaited = this.#activity.read(event);
    if (awaited) watch.waitFor(awaited, this.#activity.leftovers);
    if (this.#meter.usage) watch.count(this.#meter.usage);
  }

  /** Takes what is alike in the stream and in the log. */
  readMessage(event: Fields, time: unknown): void {
    const [reading, meter] = [this.#reading, this.#meter];
    const parent = string(event.parent_tool_use_id);
    const origin = reading.place(
      time,
      parent && (string(event.subagent_type) ?? this.#calls.get(parent)?.target ?? parent),
    );
    if (event.type === 'system') this.#readSystem(event, origin);
    if (event.type === 'assistant') this.#readReply(event, origin);
    if (event.type === 'user') this.#readResults(event);
    meter.read(event);
    [reading.usage, reading.cost, reading.calls] = [meter.usage, meter.cost, meter.calls];
  }

  readLogged({ attachment }: Fields): void {
    const reading = this.#reading;
    const { type, files, content, names } = fields(attachment);
    if (type === 'session_context' || type === 'environment') reading.giveInstructions();
    for (const file of type === 'instructions' ? list(files) : type === 'nested_memory' ? [content] : [])
      reading.giveInstructions(string(fields(file).content), string(fields(file).path));
    if (type !== 'skill_listing') return;
    const [before, listing] = [reading.given.skills, string(content) ?? ''];
    const listed = names ? strings(names) : (listing.match(/(?<=^- )\S+?(?=: |$)/gm) ?? []);
    reading.given.skills = { names: [...(before?.names ?? []), ...listed], listing: (before?.listing ?? '') + listing };
    reading.warnings.push(...noteHiddenDescriptions(listing, reading.request));
  }

  /** Neither exit status 0 nor the subtype `success` is enough: a failed request has both. */
  conclude(process: ProcessResult): SessionEnd {
    const { watch, warnings, request, model } = this.#reading;
    const [result, failure] = [this.#result, this.#failure];
    if (this.#init) warnings.unshift(...noteStart(this.#init, request));
    if (watch.lingered) warnings.push(...this.#activity.leftovers.map(noteLeftover));
    if (!result) {
      const isAgentMissing = /--agent .* not found/.test(process.stderr);
      if (isAgentMissing) return fail('harness-not-loaded', `Claude Code: ${lastWords(process.stderr)}`);
      return failure ?? failUnfinished('Claude Code', process, model !== undefined);
    }
    if (result.is_error || result.subtype !== 'success')
      return failure ?? readFailure(string(result.result) ?? '', result);
    if (this.#subagentFailure) return this.#subagentFailure;
    if (this.#meter.isEmpty) {
      const said = string(result.result) ? ` It said: ${lastWords(String(result.result), 500)}` : '';
      const why = 'A prompt that begins with a slash may be one of its commands, or a hook may have blocked it.';
      return fail('harness-not-loaded', `Claude Code finished without asking the model. ${why}${said}`);
    }
    const isClean = watch.lingered || process.exitCode === 0;
    return failure ?? (isClean ? { status: 'completed' } : failUnfinished('Claude Code', process, true));
  }

  readAnswer({ status }: SessionEnd): string {
    return this.#reading.recorder.answer.text || (status === 'completed' && string(this.#result?.result)) || '';
  }

  #readStart(init: Fields, origin: Origin): void {
    const { request, recorder, watch } = this.#reading;
    // A prompt that begins with a skill's name loads that skill, with no call in the stream.
    const skill = this.#init ? undefined : findSlashCommand(request.prompt);
    if (skill && isOffered(init.skills, skill))
      recorder.loadSkill(skill, 'Loaded by the slash command in the prompt.', origin);
    this.#init ??= init;
    const unloaded = findUnloadedPlugin(init, request);
    if (unloaded) watch.stop(unloaded);
  }

  #readSystem(event: Fields, origin: Origin): void {
    if (event.subtype === 'init') this.#readStart(event, origin);
    if (event.subtype === 'permission_denied') this.#denied.add(event.tool_use_id);
    if (event.subtype === 'compact_boundary') this.#reading.recorder.markCompacted(origin);
    if (event.subtype === 'task_notification') {
      const made = number(fields(event, 'usage').tool_uses) ?? 0;
      if (made > (this.#callCounts.get(event.tool_use_id) ?? 0)) this.#missSubagent();
      this.#endTask(event);
    }
    if (event.subtype !== 'api_retry') return;
    const status = number(event.error_status);
    const message = `A request to the model failed: ${string(event.error) ?? 'error'}${status ? ` (HTTP ${status})` : ''}`;
    this.#reading.recorder.notice('warning', `${message}. The host tries again.`, origin);
    // The provider's words come only with the last try, so a rejected key is left to run out of tries too.
    const fault = status === 429 ? 'rate-limit' : 'provider';
    const times = Math.min(number(event.attempt) ?? 1, HOST_RETRIES);
    this.#reading.watch.retry(fail(fault, message, number(event.retry_delay_ms)), times);
  }

  /** A command in the background is `ok` from its start. One that was stopped gets no status of its own. */
  #endTask({ task_id: id, status }: Fields): void {
    if (status === 'completed' || status === 'failed') this.#exits.set(id, Number(status === 'failed'));
    this.#reading.recorder.finishRunning(id, this.#exits.get(id));
  }

  #readReply(event: Fields, origin: Origin): void {
    const { content, model } = fields(event, 'message');
    if (model === '<synthetic>') {
      if (!event.error) return;
      const failure = readFailure(contentText(content), event);
      this.#reading.recorder.notice('error', failure.message, origin);
      if (!origin.subagent) this.#failure = failure;
      else if (isOutage(failure)) this.#subagentFailure ??= failure;
      return;
    }
    this.#reading.watch.recover();
    if (!origin.subagent) {
      this.#reading.model ??= string(model);
      this.#failure = undefined;
    } else if (!this.#callCounts.has(event.parent_tool_use_id)) {
      this.#callCounts.set(event.parent_tool_use_id, 0);
      for (const skill of this.#preloads.get(origin.subagent) ?? []) {
        this.#reading.recorder.loadSkill(skill, "Preloaded by the subagent's definition.", origin);
      }
    }
    for (const block of list(content).map((item) => fields(item))) {
      const text = block.type === 'text' ? string(block.text) : undefined;
      if (text) this.#reading.recorder.say('assistant', text, origin);
      if (block.type === 'thinking') this.#reading.recorder.think(string(block.thinking) ?? '', origin);
      if (block.type !== 'tool_use' || this.#calls.has(block.id)) continue;
      const call = this.#reading.recorder.call(string(block.name) ?? 'unknown', block.input, origin);
      this.#calls.set(block.id, call);
      this.#running.set(block.id, call);
      this.#callCounts.set(event.parent_tool_use_id, (this.#callCounts.get(event.parent_tool_use_id) ?? 0) + 1);
    }
  }

  #readResults(event: Fields): void {
    const metas = list(event.tool_result_meta).map((meta) => fields(meta));
    const result = fields(event.tool_use_result ?? event.toolUseResult);
    // No notification follows a task that the model has read to its end.
    this.#endTask(fields(result, 'task'));
    // It takes exit status 1 for no error if the last command is `grep`, `diff` or the like, whichever command gave it.
    const isExcused = Boolean(result.returnCodeInterpretation);
    const wasStopped = metas.some((meta) => meta.call_ended === 'stopped_during_run');
    for (const meta of metas) if (fields(meta, 'permission_decision').decision === 'reject') this.#denied.add(meta.id);
    for (const block of list(fields(event, 'message').content).map((item) => fields(item))) {
      const call = block.type === 'tool_result' ? this.#calls.get(block.tool_use_id) : undefined;
      this.#running.delete(block.tool_use_id);
      if (!call || wasStopped) continue;
      const output = contentText(block.content);
      const isError = block.is_error === true;
      const isDenied =
        isError && (this.#denied.has(block.tool_use_id) || Boolean(event.toolDenialKind) || DENIAL.test(output));
      if (call.tool === 'shell' && !isDenied) this.#finishCommand(call, output, isError || isExcused);
      else this.#reading.recorder.finish(call, isDenied ? 'denied' : isError ? 'error' : 'ok', output);
      if (call.tool === 'workflow' && call.status === 'ok') this.#missSubagent();
    }
  }

  /** A command that the host refused for its input never started. */
  #finishCommand(call: ToolEvent, output: string, hasFailed: boolean): void {
    const { recorder } = this.#reading;
    const failure = output.startsWith('<tool_use_error>') ? 'unfinished' : 'error';
    recorder.finish(call, hasFailed ? failure : 'ok', output);
    if (hasFailed && TIMED_OUT.test(output)) call.unended = true;
    const [, id] = BACKGROUNDED.exec(output) ?? [];
    if (!id) return;
    recorder.markRunning(id, call);
    recorder.finishRunning(id, this.#exits.get(id));
  }

  #missSubagent(): void {
    this.#reading.recorder.markMissing('Claude Code did not report every call that its subagents made.');
  }
}
