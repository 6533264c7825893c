import type { Fields } from '../../common/json.ts';
import { fields, list, number, parseJson, string, strings } from '../../common/json.ts';
import type { ProcessResult } from '../../process/run.ts';
import { joinModels } from '../../schema/models.ts';
import type { ToolEvent } from '../../schema/transcript.ts';
import type { SessionEnd } from '../host.ts';
import type { CutShort, Failure } from '../session/faults.ts';
import { cutShort, fail, failUnfinished, isOutage, isTemporary, readRequestFailure } from '../session/faults.ts';
import type { Reader, Reading } from '../session/reading.ts';
import { noteServers } from '../session/servers.ts';
import type { Origin } from '../session/transcript.ts';
import { lastWords } from '../session/words.ts';

const TOOLS = new Map([
  ['view', 'read'],
  ['create', 'write'],
  ['rg', 'grep'],
  ['web_fetch', 'webfetch'],
  ['web_search', 'websearch'],
  // Its to-do list is a table.
  ['sql', 'todowrite'],
]);

/** What it says of a command that goes on after its call has returned, and when that has ended. */
const RUNNING = /<command (?:started in background with shellId: ([^\s>]+)|with shellId: (\S+) is still running)/;
const ENDED = /<shellId: (\S+) completed with exit code (\d+)>\s*$/;

/** Copilot CLI prints all but its tokens, and why a reply ended. */
export class CopilotReader implements Reader {
  readonly #reading: Reading;
  readonly #calls = new Map<unknown, ToolEvent>();
  readonly #subagents = new Map<unknown, { name: string; isRunning: boolean }>();
  #skills?: unknown[];
  #listing?: string;
  #result?: Fields;
  /** The main agent's latest request that failed. */
  #rejection?: Failure | CutShort;
  #failure?: Failure | CutShort;
  /** Why the main agent's latest reply ended early, if it did. */
  #cutShort?: CutShort;

  constructor(reading: Reading) {
    this.#reading = reading;
  }

  readPrinted(event: Fields): void {
    const reading = this.#reading;
    const { watch, recorder } = reading;
    const data = fields(event, 'data');
    const subagent = event.agentId ? (this.#subagents.get(event.agentId)?.name ?? String(event.agentId)) : undefined;
    const origin = reading.place(event.timestamp, subagent);
    switch (event.type) {
      case 'assistant.message':
        reading.calls += Number(!subagent);
        if (!subagent) reading.model = joinModels([reading.model, string(data.model)]);
        recorder.think(string(data.reasoningText) ?? '', origin);
        recorder.say('assistant', string(data.content) ?? '', origin);
        watch.recover();
        break;
      case 'assistant.message_delta':
      case 'assistant.reasoning_delta':
      case 'assistant.tool_call_delta':
        watch.markAnswered();
        watch.waitFor('model');
        break;
      case 'assistant.turn_start':
        watch.waitFor('model');
        break;
      // It would wait for ever for a server that the agent left running.
      case 'assistant.idle':
        if (!subagent && this.#subagents.values().every(({ isRunning }) => !isRunning))
          watch.waitFor('leftovers', [...recorder.running.values()]);
        break;
      case 'system.notification':
        recorder.finishRunning(fields(data, 'kind').shellId, number(fields(data, 'kind').exitCode), event.timestamp);
        break;
      case 'tool.execution_start':
        this.#startCall(data, origin);
        break;
      case 'tool.execution_complete':
        this.#finishCall(data, event.timestamp);
        break;
      case 'skill.invoked':
        if (!this.#calls.values().some(({ tool, target }) => tool === 'skill' && target === data.name))
          recorder.loadSkill(String(data.name), 'Loaded with no call from the model.', origin);
        break;
      case 'subagent.started':
      case 'subagent.completed':
      case 'subagent.failed':
        this.#subagents.set(event.agentId, {
          name: String(data.agentName),
          isRunning: event.type === 'subagent.started',
        });
        break;
      case 'model.call_failure': {
        const failure = readFailure(data);
        if (!subagent) this.#rejection = failure;
        this.#noteRetry(failure, (number(data.retryAttempt) ?? 0) + 1, subagent);
        break;
      }
      case 'session.error':
        // Its own words may take the place of the provider's.
        if (!subagent) this.#failure ??= data.statusCode && this.#rejection ? this.#rejection : readFailure(data);
        break;
      case 'session.compaction_complete':
        recorder.markCompacted(origin);
        break;
      case 'session.skills_loaded':
        this.#skills = list(data.skills).map((skill) => fields(skill).name);
        break;
      case 'session.mcp_servers_loaded':
        reading.warnings.push(...noteServers(list(data.servers)));
        break;
      case 'result':
        this.#result = event;
    }
  }

  readLogged(event: Fields): void {
    if (event.type === 'system.message' && !event.agentId) {
      const prompt = string(fields(event, 'data').content) ?? '';
      this.#reading.giveInstructions(prompt.match(/<custom_instruction>.*<\/custom_instruction>/s)?.[0]);
      this.#listing = prompt.match(/<available_skills>.*<\/available_skills>/s)?.[0];
    }
    if (event.type !== 'session.usage_record') return;
    const usage = fields(event, 'data', 'usage');
    this.#reading.spend({
      input: usage.inputTokens,
      output: usage.outputTokens,
      cacheRead: usage.cacheReadTokens,
      cacheWrite: usage.cacheWriteTokens,
    });
    if (event.agentId) return;
    const cause = usage.contentFilterTriggered
      ? 'refusal'
      : usage.finishReason === 'length'
        ? 'output-limit'
        : undefined;
    this.#cutShort = cause && cutShort(cause);
  }

  conclude(process: ProcessResult): SessionEnd {
    const { watch, warnings, calls } = this.#reading;
    if (this.#skills) this.#reading.noteSkills(this.#skills, this.#listing && unescapeXml(this.#listing));
    this.#reading.notePlainCommand('Copilot CLI found no such skill in the trial: check harness.files.');
    if (/^No such agent/m.test(process.stderr))
      return fail('harness-not-loaded', `Copilot CLI: ${lastWords(process.stderr)}`);
    if (/No authentication information|Authentication token found but could not be validated/.test(process.stderr))
      return fail('auth', `Copilot CLI: ${lastWords(process.stderr)}`);
    const ending = this.#failure ?? this.#cutShort;
    if (ending) return ending;
    const isStopped = watch.lingered && (process.aborted || process.timedOut);
    if (isStopped)
      warnings.push({
        code: 'background-shell-stopped',
        message: 'The agent finished with a shell running in the background, which was stopped.',
      });
    else if (this.#result?.exitCode !== 0 || process.exitCode !== 0 || !watch.lingered)
      return failUnfinished('Copilot CLI', process, calls > 0);
    return calls > 0
      ? { status: 'completed' }
      : fail('harness-not-loaded', 'Copilot CLI finished without asking the model.');
  }

  #noteRetry(failure: Failure | CutShort, times: number, subagent: string | undefined): void {
    if (!isOutage(failure)) return;
    // A rejected token may yet be refreshed, and the main agent's failure comes again as the session's.
    if (isTemporary(failure.fault) || failure.fault === 'usage-limit' || subagent)
      this.#reading.watch.retry(failure, times);
  }

  #startCall({ toolCallId, toolName, arguments: input, mcpServerName, mcpToolName }: Fields, origin: Origin): void {
    const name = String(toolName);
    const tool = mcpServerName ? `mcp__${mcpServerName}__${mcpToolName}` : TOOLS.get(name);
    // A patch is free text.
    const given = typeof input === 'string' ? { input } : input;
    this.#calls.set(
      toolCallId,
      this.#reading.recorder.call(name, given, origin, { tool, target: string(fields(input).agent_type) }),
    );
    this.#reading.watch.waitFor('work');
  }

  #finishCall(data: Fields, time: unknown): void {
    const { recorder } = this.#reading;
    const call = this.#calls.get(data.toolCallId);
    if (!call) return;
    const { code, message } = fields(data, 'error');
    const output = string(fields(data, 'result').content) ?? string(message) ?? '';
    const isBlocked = String(fields(data, 'toolTelemetry', 'properties').shell_error_category).endsWith('_blocked');
    const isDenied = code === 'denied' || isBlocked || (!data.success && call.tool.startsWith('web'));
    // Earlier versions give the exit status only among the metrics.
    const exit = fields(data, 'shellExecution').exitCode ?? fields(data, 'toolTelemetry', 'metrics').exit_code;
    const [, started, overdue] = (call.tool === 'shell' && exit === undefined && RUNNING.exec(output)) || [];
    if (started ?? overdue) recorder.markRunning(started ?? overdue, call);
    const status = isDenied ? 'denied' : !data.success || exit ? 'error' : overdue ? 'unfinished' : 'ok';
    recorder.finish(call, status, output, time);
    // There is no notification of a shell that the model has read to its end, or has stopped.
    const [, id, exitCode] = ENDED.exec(output) ?? [];
    if (id) recorder.finishRunning(id, Number(exitCode), time);
    if (call.name === 'stop_bash') recorder.running.delete(fields(call.input).shellId);
  }
}

function readFailure({ errorMessage, message, statusCode, errorType, errorCode }: Fields): Failure | CutShort {
  const words = String(errorMessage ?? message);
  const types = strings([errorCode, errorType === 'quota' ? 'insufficient_quota' : errorType]);
  return readRequestFailure(string(fields(parseJson(words)).message) ?? words, number(statusCode), types);
}

function unescapeXml(text: string): string {
  const signs: Record<string, string> = { lt: '<', gt: '>', quot: '"', apos: "'", '#39': "'", amp: '&' };
  return text.replace(/&(#?\w+);/g, (whole, name) => signs[name] ?? whole);
}
