import { basename } from 'node:path';
import type { Fields } from '../../common/json.ts';
import { contentText, fields, list, string, strings } from '../../common/json.ts';
import type { ProcessResult } from '../../process/run.ts';
import { joinModels } from '../../schema/models.ts';
import type { ToolEvent } from '../../schema/transcript.ts';
import { totalTokens } from '../../schema/trial.ts';
import type { SessionEnd } from '../host.ts';
import type { CutShort, Failure } from '../session/faults.ts';
import { classify, cutShort, fail, failUnfinished, readRequestFailure } from '../session/faults.ts';
import type { Reader, Reading } from '../session/reading.ts';
import type { Origin } from '../session/transcript.ts';
import { lastWords } from '../session/words.ts';
import { SIGN_IN } from './login.ts';
import { findUnconfirmed } from './policy.ts';
import { FAILED } from './protocol.ts';
import { findRequestFault } from './requests.ts';

/** What has been read of a session. A reply is logged again each time that one of its calls moves on. */
interface Chats {
  /** By file. */
  subagents: Map<string, string>;
  /** The ids of the replies whose text or tokens were taken. */
  counted: Set<string>;
  calls: Map<unknown, ToolEvent>;
  /** The files in which a compaction is logging its summary, and the messages that it keeps, under new ids. */
  compacting: Set<string>;
}

export function createChats(): Chats {
  return { subagents: new Map(), counted: new Set(), calls: new Map(), compacting: new Set() };
}

const TOOLS = new Map([
  ['read_file', 'read'],
  ['read_many_files', 'read'],
  ['write_file', 'write'],
  ['replace', 'edit'],
  ['run_shell_command', 'shell'],
  ['grep_search', 'grep'],
  ['list_directory', 'list'],
  ['activate_skill', 'skill'],
  ['invoke_agent', 'subagent'],
  ['web_fetch', 'webfetch'],
  ['google_web_search', 'websearch'],
  ['write_todos', 'todowrite'],
  ['update_topic', 'todowrite'],
]);

const BACKGROUNDED = /^Command (?:moved to|is running in) background\W+PID: (\d+)/;
const EXITED = /^- \[PID (\d+)\] EXITED: .*?\(Exit Code: (\d+)\)$/gms;
const SUMMARY = /<state_snapshot>.*<\/state_snapshot>/s;

/** What Gemini CLI prints lacks exit codes, subagents and live tokens, so the transcript comes from its log. */
export class GeminiReader implements Reader {
  readonly #reading: Reading;
  readonly #chats: Chats;
  /** The subagents that were called, and whose log has yet to appear. */
  readonly #awaited: string[] = [];
  #result?: Fields;
  #cutShort?: CutShort;
  #requestFault?: Failure | CutShort;
  #complaint = '';
  #wasExpanded = false;

  constructor(reading: Reading, chats: Chats) {
    this.#reading = reading;
    this.#chats = chats;
  }

  readPrinted(event: Fields): void {
    const { watch, recorder } = this.#reading;
    if (event.type === 'result') this.#result = event;
    else if (event.type === 'message' && event.role === 'assistant') {
      watch.markAnswered();
      watch.waitFor('model');
    } else if (event.type === 'error') {
      this.#complaint = String(event.message);
      recorder.notice('warning', this.#complaint, this.#reading.place(event.timestamp));
      if (/^Loop detected/.test(this.#complaint)) this.#cutShort = cutShort('loop');
      else if (/response was blocked/.test(this.#complaint)) this.#cutShort = cutShort('refusal', this.#complaint);
    }
  }

  /** Its retries show nowhere else. */
  readStderr(line: string): void {
    const [words, status] = /^Attempt \d+ failed(?: with status (\d+))?.*/.exec(line) ?? [];
    if (words) this.#reading.watch.noteOutage(fail(classify(words, Number(status) || undefined, 'provider'), words));
  }

  readLogged(event: Fields, file: string): void {
    const reading = this.#reading;
    const { subagents, counted, compacting } = this.#chats;
    if (event.type === 'requests')
      this.#requestFault = findRequestFault(list(event.requests).map((one) => fields(one)));
    if (event.kind === 'subagent') subagents.set(file, '');
    for (const { content } of [
      event,
      ...list(fields(event, '$set').messages),
      ...list(fields(event, '$patch').updates),
    ].map((one) => fields(one))) {
      const text = event.type === 'gemini' || subagents.has(file) ? '' : contentText(content);
      if (text.startsWith('<session_context>')) reading.giveInstructions(text);
    }
    if (event.$patch || event.model) compacting.delete(file);
    else if (event.type === 'user' && !event.displayContent && SUMMARY.test(contentText(event.content))) {
      compacting.add(file);
      reading.recorder.markCompacted(reading.place(event.timestamp, subagents.get(file)));
    }
    if (compacting.has(file)) return;
    if (event.type === 'user') this.#wasExpanded = this.#isExpanded(event, file);
    if (event.type !== 'gemini') return;
    if (subagents.get(file) === '') subagents.set(file, this.#awaited.shift() ?? basename(file, '.jsonl'));
    const origin = reading.place(event.timestamp, subagents.get(file));
    const isNew = (part: string): boolean => counted.size < counted.add(`${event.id} ${part}`).size;
    if (isNew('reply')) reading.calls += Number(!origin.subagent);
    // It prints only the name that it was given, which may be `auto`.
    if (!origin.subagent) reading.model = joinModels([reading.model, string(event.model)]);
    for (const [at, thought] of list(event.thoughts).entries()) {
      const { subject, description } = fields(thought);
      if (isNew(`thought ${at}`)) reading.recorder.think(strings([subject, description]).join('\n'), origin);
    }
    if (contentText(event.content) && isNew('text'))
      reading.recorder.say('assistant', contentText(event.content), origin);
    if (event.tokens && isNew('tokens')) {
      const { input, cached, total } = fields(event, 'tokens');
      // Its `output` leaves out reasoning.
      reading.spend({ input, output: Number(total) - Number(input), cacheRead: cached, cacheWrite: 0 });
    }
    for (const call of list(event.toolCalls).map((one) => fields(one))) {
      // A subagent answers through this tool.
      if (call.name !== 'complete_task') this.#readCall(call, origin);
      else if (isNew('answer'))
        reading.recorder.say('assistant', string(fields(call, 'args').result) ?? JSON.stringify(call.args), origin);
    }
  }

  conclude(process: ProcessResult): SessionEnd {
    const reading = this.#reading;
    const { status, error: cause, stats } = this.#result ?? {};
    if (!this.#wasExpanded)
      reading.notePlainCommand('Gemini CLI found no such command in the trial: check harness.files.');
    if (!status && /IneligibleTierError/.test(process.stderr))
      return fail('auth', `Gemini CLI does not serve this Google account. ${SIGN_IN}`);
    if (!status)
      return process.exitCode === 41
        ? fail('auth', `Gemini CLI: ${lastWords(process.stderr)}`)
        : failUnfinished('Gemini CLI', process, reading.calls > 0);
    // Only the total has the small models that it asks on the side.
    const { input_tokens: input, total_tokens: total, cached } = fields(stats);
    const logged = reading.usage;
    reading.usage = undefined;
    reading.spend({ input, output: Number(total) - Number(input), cacheRead: cached, cacheWrite: 0 });
    if (logged && totalTokens(logged) > Number(total)) reading.usage = logged;
    if (this.#cutShort) return this.#cutShort;
    if (status !== 'success')
      return readRequestFailure(string(fields(cause).message) ?? this.#complaint, readStatus(process.exitCode));
    // It sends nothing when it finds the conversation too long for the model.
    if (!total && reading.calls === 0)
      return fail(
        'harness-not-loaded',
        `Gemini CLI finished without asking the model. The prompt may be too long, or a hook may have blocked it. ${this.#complaint}`.trim(),
      );
    if (reading.calls === 0) reading.recorder.markMissing("Gemini CLI's log of the session could not be read.");
    return (
      this.#requestFault ??
      (process.exitCode === 0 ? { status: 'completed' } : failUnfinished('Gemini CLI', process, true))
    );
  }

  #isExpanded({ content }: Fields, file: string): boolean {
    const text = contentText(content);
    return this.#reading.calls > 0 || this.#chats.subagents.has(file)
      ? this.#wasExpanded
      : !text.includes(this.#reading.request.prompt.split(/\s/)[0] ?? '');
  }

  #readCall({ id, name: given, args, status, result, timestamp }: Fields, origin: Origin): void {
    const { recorder, watch } = this.#reading;
    const name = String(given);
    let call = this.#chats.calls.get(`${origin.subagent} ${id}`);
    if (!call) {
      const target = string(fields(args).agent_name);
      call = recorder.call(name, args, origin, { tool: TOOLS.get(name) ?? name.replace(/^mcp_/, ''), target });
      this.#chats.calls.set(`${origin.subagent} ${id}`, call);
      if (target) this.#awaited.push(target);
      watch.waitFor(target ? 'model' : 'work');
    }
    if (!result || call.status !== 'unfinished') return;
    const { output, error: fault } = fields(list(result)[0], 'functionResponse', 'response');
    const text = String(fault ?? output ?? '').replace(/^<untrusted_context\b.*>\n|\n<\/untrusted_context>$/g, '');
    const isDenied =
      status === 'cancelled' ||
      /denied by policy|^Path not in workspace|^Tool execution blocked/.test(String(fault)) ||
      (TOOLS.has(name) && String(fault).startsWith(`Tool "${name}" not found`));
    const isFailed = status !== 'success' || (call.tool === 'shell' && FAILED.test(text));
    recorder.finish(call, isDenied ? 'denied' : isFailed ? 'error' : 'ok', text, timestamp);
    if (call.tool === 'shell' && /^Command was automatically cancelled/.test(text)) call.unended = true;
    const [, started] = (call.tool === 'shell' && BACKGROUNDED.exec(text)) || [];
    if (started) recorder.markRunning(started, call);
    for (const [, pid, exitCode] of name === 'list_background_processes' ? text.matchAll(EXITED) : [])
      recorder.finishRunning(pid, Number(exitCode), timestamp);
    const unconfirmed = findUnconfirmed(String(fault), `${call.tool} ${call.target}`);
    if (unconfirmed) watch.stop(unconfirmed);
    watch.waitFor('model');
  }
}

/** It exits with the HTTP status, less 256. */
function readStatus(exitCode: number | null): number | undefined {
  return exitCode !== null && exitCode >= 144 ? exitCode + 256 : undefined;
}
