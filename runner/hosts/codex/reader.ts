import type { Fields } from '../../common/json.ts';
import { contentText, fields, list, number, string } from '../../common/json.ts';
import { formatList } from '../../common/units.ts';
import type { ProcessResult } from '../../process/run.ts';
import { listSkills } from '../agent-files.ts';
import type { SessionEnd } from '../host.ts';
import type { CutShort, Failure } from '../session/faults.ts';
import { cutShort, fail, failUnfinished, isOutage, listQuotedCodes, readRequestFailure } from '../session/faults.ts';
import type { Reader, Reading } from '../session/reading.ts';
import { CodexCalls } from './calls.ts';
import { dropDiagnostics, readDiagnostic } from './diagnostics.ts';
import { listOffered } from './protocol.ts';

/** A session's threads, each logged to a file of its own. */
export interface Threads {
  main?: string;
  /** A subagent's file begins with a copy of its parent's, up to the line numbered `from`. */
  byFile: Map<string, { subagent?: string; from: number }>;
}

/** What Codex prints lacks failed calls, subagents and live tokens, so only its errors and its ending are taken from there. */
export class CodexReader implements Reader {
  readonly #reading: Reading;
  readonly #threads: Threads;
  readonly #calls: CodexCalls;
  readonly #said: { text: string; atMs: number }[] = [];
  #ending?: SessionEnd;
  #subagentFailure?: Failure;
  /** The main agent's, from the log, which has the error's code. */
  #failure?: Failure | CutShort;

  constructor(reading: Reading, threads: Threads) {
    this.#reading = reading;
    this.#threads = threads;
    this.#calls = new CodexCalls(reading);
  }

  readPrinted(event: Fields): void {
    const { watch, recorder } = this.#reading;
    const item = fields(event, 'item');
    if (event.type === 'thread.started') this.#threads.main = string(event.thread_id);
    else if (event.type === 'turn.completed') this.#ending = { status: 'completed' };
    else if (event.type === 'turn.failed') this.#ending = readFailure(fields(event, 'error').message);
    else if (item.type === 'command_execution') this.#calls.notePrinted(item);
    else if (event.type === 'error' || item.type === 'error') {
      const words = String(event.message ?? item.message);
      const failure = readFailure(words);
      recorder.notice('warning', words, this.#reading.place(undefined));
      if (words.startsWith('Reconnecting') && isOutage(failure)) watch.noteOutage(failure);
    }
  }

  readStderr(line: string): void {
    const reading = this.#reading;
    readDiagnostic(line, {
      onReply: () => reading.watch.markStreaming(),
      onTyped: (input, time, subagent) => this.#calls.type(fields(input), reading.place(time, subagent)),
    });
  }

  readLogged({ type, payload: given, ordinal, timestamp }: Fields, file: string): void {
    const reading = this.#reading;
    const payload = fields(given);
    const thread = this.#threads.byFile.get(file) ?? readThread(payload);
    this.#threads.byFile.set(file, thread);
    if ((number(ordinal) ?? 0) < thread.from) return;
    const origin = reading.place(payload.started_at_ms ?? timestamp, thread.subagent);
    const item = fields(payload, 'item');
    if (payload.type === 'message' && !thread.subagent) this.#readGiven(payload);
    if (type === 'compacted') reading.recorder.markCompacted(origin);
    if (type === 'token_usage_record') {
      const usage = fields(payload, 'usage');
      reading.spend({
        input: usage.input_tokens,
        output: usage.output_tokens,
        cacheRead: usage.cached_input_tokens,
        cacheWrite: usage.cache_write_input_tokens,
      });
      reading.calls += Number(!thread.subagent);
      if (!thread.subagent) reading.model ??= string(payload.model);
    } else if (item.type === 'AgentMessage') {
      reading.recorder.say('assistant', contentText(item.content), origin);
      if (!thread.subagent) this.#said.push({ text: contentText(item.content), atMs: origin.atMs ?? 0 });
    } else if (payload.type === 'item_completed')
      this.#calls.readItem(item, origin, payload.completed_at_ms ?? timestamp);
    else if (payload.type === 'reasoning')
      reading.recorder.think(contentText(payload.content) || contentText(payload.summary), origin);
    else if (type === 'response_item') this.#calls.readResponse(payload, origin);
    else if (payload.type === 'task_complete' && payload.error) {
      const { message, codex_error_info: code } = fields(payload, 'error');
      const failure = readFailure(message, code);
      if (!thread.subagent) this.#failure = failure;
      else if (isOutage(failure)) this.#subagentFailure = failure;
    }
  }

  conclude(process: ProcessResult): SessionEnd {
    const result = { ...process, stderr: dropDiagnostics(process.stderr) };
    const { usage } = this.#reading;
    this.finishCalls();
    this.#reading.notePlainCommand('Codex has no slash commands here. To load a skill, write $name.');
    if (!this.#ending) return failUnfinished('Codex', result, usage !== undefined);
    if (this.#ending.status !== 'completed') return this.#failure ?? this.#ending;
    if (!usage)
      return fail(
        'harness-not-loaded',
        'Codex finished with no reply of the model in its log. A hook may have blocked the prompt.',
      );
    return this.#subagentFailure ?? (result.exitCode === 0 ? this.#ending : failUnfinished('Codex', result, true));
  }

  /** Records the calls that never ended. */
  finishCalls(): void {
    this.#calls.finish();
  }

  #readGiven({ role, content }: Fields): void {
    const reading = this.#reading;
    const texts = list(content).flatMap((block) => string(fields(block).text) ?? []);
    if (role === 'user') reading.giveInstructions(texts.find((text) => text.startsWith('# AGENTS.md instructions')));
    const listing = role === 'developer' && texts.find((text) => text.includes('<skills_instructions>'));
    if (!listing) return;
    const offered = [...listOffered(listing).keys()];
    reading.noteSkills(offered, listing);
    const own = listSkills(reading.request.harness).flatMap(({ names }) => names);
    const bare = offered.filter((name) => own.includes(name) && listing.includes(`\n- ${name}: (file: `));
    if (bare.length === 0) return;
    reading.warnings.push({
      code: 'skill-description-not-shown',
      message: `Codex showed the model only the name, and no description, of ${formatList(bare)}. It shows descriptions with omit_skill_descriptions = false under [features] in config.toml.`,
    });
  }

  /** By when things began: a command that outlives the answer is logged after it. */
  readAnswer(): string {
    const after = this.#said.filter(({ atMs }) => atMs >= this.#calls.lastAtMs);
    return (after.length > 0 ? after : this.#said.slice(-1)).map(({ text }) => text).join('\n\n');
  }
}

function readThread(meta: Fields): { subagent?: string; from: number } {
  const subagent = meta.parent_thread_id
    ? (string(meta.agent_role) ?? string(meta.agent_path) ?? string(meta.id))
    : undefined;
  return { subagent, from: number(meta.subagent_history_start_ordinal) ?? 0 };
}

/** For some faults Codex has words of its own in place of the provider's. Its `code` is a name, or an object with one key. */
function readFailure(message: unknown, code?: unknown): Failure | CutShort {
  const words = String(message);
  if (words.includes('reason: max_output_tokens')) return cutShort('output-limit');
  const status =
    Number(/status:? (\d{3})\b/.exec(words)?.[1]) || (/high demand|at capacity/.test(words) ? 503 : undefined);
  const codes = [string(code) ?? Object.keys(fields(code)), listQuotedCodes(words)].flat();
  return readRequestFailure(words, status ?? (words.includes('not_found_error') ? 404 : undefined), codes);
}
