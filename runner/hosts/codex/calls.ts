import { relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parse } from 'unbash';
import { ignoreFailure } from '../../common/failures.ts';
import type { Fields } from '../../common/json.ts';
import { contentText, fields, parseJson, string, strings } from '../../common/json.ts';
import type { ToolEvent } from '../../schema/transcript.ts';
import type { Reading } from '../session/reading.ts';
import type { Origin } from '../session/transcript.ts';
import { FAILED, RUNNING } from './protocol.ts';

/** The tool that runs a script. What the script does is logged call by call. */
const SCRIPT = 'exec';
const TYPE = 'write_stdin';
/** The exit code of a command that did not exit. */
const KILLED = -1;
const QUESTION = /^request_user_input/;

/** A command whose input is read as commands. */
const OPENS_SHELL = /(^|[\s/;&|$-])((ba|da|fi|z|k|s)?sh|shell|su|sudo -[is]|tmux|screen)($|[\s;'"])/i;

/** A call that the model made, until its log says what came of it. */
interface Asked {
  name: string;
  input: unknown;
  origin: Origin;
  endedAt?: unknown;
}

/**
 * Puts Codex's calls in the transcript. A command, a patch and an MCP call are logged as items when they end, whether the
 * model or its script made them. Any other call, and one that never got that far, has only a request and a response.
 */
export class CodexCalls {
  /** When the main agent's last call began. */
  lastAtMs = 0;
  readonly #reading: Reading;
  readonly #asked = new Map<unknown, Asked>();
  readonly #running = new Map<unknown, Asked>();
  /** By process: what has been typed since the last line break, and the calls that the lines before it became. */
  readonly #typed = new Map<string, { pending: string; calls: ToolEvent[] }>();
  #unlogged = 0;

  constructor(reading: Reading) {
    this.#reading = reading;
  }

  /** A command that a script started is not logged if Codex is stopped before it ends. */
  notePrinted({ id, command, status }: Fields): void {
    if (status !== 'in_progress') return void this.#running.delete(id);
    this.#running.set(id, { name: 'exec_command', input: { cmd: command }, origin: this.#reading.place(undefined) });
    this.#unlogged++;
  }

  readResponse(payload: Fields, origin: Origin): void {
    const { type, call_id: id, name, role, content } = payload;
    const skill = role === 'user' && /^<skill>\s*<name>(.+?)<\/name>/.exec(contentText(content))?.[1];
    if (skill) this.#reading.recorder.loadSkill(skill, 'Loaded by its name in the prompt.', origin);
    if (String(type).endsWith('_call') && string(name)) {
      this.#asked.set(id, {
        name: String(name),
        input: payload.input ? { input: payload.input } : parseJson(String(payload.arguments)),
        origin,
      });
      this.#reading.watch.waitFor('work');
    } else if (String(type).endsWith('_call_output')) {
      const [asked, output] = [this.#asked.get(id), contentText(payload.output)];
      this.#reading.watch.waitFor('model');
      if (!asked || (asked.name === 'exec_command' && RUNNING.test(output))) return;
      this.#asked.delete(id);
      const rejected = readRejected(output);
      if (asked.name === TYPE && fields(asked.input).chars) this.type(fields(asked.input), asked.origin, output);
      else if (QUESTION.test(asked.name) || output.startsWith('unsupported call:'))
        this.#record(asked, 'denied', output);
      else if (rejected) this.#record({ ...asked, name: 'exec_command', input: { cmd: rejected } }, 'denied', output);
      else if (asked.name !== SCRIPT || FAILED.test(output))
        this.#record(asked, FAILED.test(output) ? 'error' : 'ok', output);
    }
  }

  readItem(item: Fields, origin: Origin, endedAt: unknown): void {
    const status = item.status === 'completed' ? 'ok' : item.status === 'declined' ? 'denied' : 'error';
    if (item.type === 'CommandExecution') {
      const cmd = strings(item.command).at(-1);
      const folder = ignoreFailure(() => fileURLToPath(String(item.cwd)));
      const inside = folder && relative(this.#reading.folder, folder);
      const workdir = inside?.startsWith('..') ? folder : inside;
      const input = { cmd, ...(workdir && { workdir }) };
      const own = status === 'error' ? readFailed(item) : status;
      const call = this.#record({ name: 'exec_command', input, origin, endedAt }, own, string(item.aggregated_output));
      if (item.exit_code === KILLED) call.unended = true;
      this.#reading.recorder.markOverlap(call);
      // What was typed into any other program was no command.
      if (!OPENS_SHELL.test(cmd ?? ''))
        for (const typed of this.#typed.get(String(item.process_id))?.calls ?? []) typed.tool = TYPE;
    } else if (item.type === 'FileChange') {
      for (const [path, change] of Object.entries(fields(item, 'changes'))) {
        const { type, move_path: moved } = fields(change);
        const record = (tool: string, target: string, more: Fields): ToolEvent =>
          this.#record(
            { name: 'apply_patch', input: { path: target, ...more }, origin, endedAt },
            status,
            string(item.stdout),
            {
              tool,
              target,
            },
          );
        record(type === 'add' ? 'write' : 'edit', path, fields(change));
        if (string(moved)) record('write', String(moved), { moved_from: path });
      }
    } else if (item.type === 'McpToolCall') {
      const output = contentText(fields(item, 'result').content) || string(fields(item, 'error').message);
      this.#record(
        { name: `mcp__${item.server}__${item.tool}`, input: item.arguments, origin, endedAt },
        status,
        output,
      );
    } else return;
    this.#asked.delete(item.id);
  }

  /** Text that is typed into a running program counts as commands, once a line is whole, until that proves to be no shell. */
  type({ session_id: id, chars }: Fields, origin: Origin, output = ''): void {
    const typed = this.#typed.get(String(id)) ?? { pending: '', calls: [] };
    this.#typed.set(String(id), typed);
    // Ctrl-C and Ctrl-U discard the line.
    const lines = (typed.pending + (string(chars) ?? ''))
      .split(/\r\n?|\n/)
      .map((line) => line.split('\x03').at(-1)?.split('\x15').at(-1));
    typed.pending = lines.pop() ?? '';
    const cmd = lines.join('\n').trim();
    const { recorder } = this.#reading;
    const call = recorder.call(
      TYPE,
      { session_id: id, chars, ...(cmd && { cmd }) },
      origin,
      cmd ? { tool: 'shell', target: cmd } : {},
    );
    recorder.finish(call, FAILED.test(output) ? 'error' : 'ok', output);
    call.unended = true;
    typed.calls.push(call);
    if (!origin.subagent) this.lastAtMs = Math.max(this.lastAtMs, origin.atMs ?? 0);
  }

  finish(): void {
    for (const asked of this.#asked.values()) if (asked.name !== SCRIPT) this.#record(asked, 'unfinished');
    for (const asked of [...this.#running.values()].reverse())
      if (this.#unlogged > 0) this.#record(asked, 'unfinished');
  }

  #record(
    { name, input, origin, endedAt }: Asked,
    status: ToolEvent['status'],
    output = '',
    told = describe(name, fields(input)),
  ): ToolEvent {
    const { recorder } = this.#reading;
    const call = recorder.call(name, input, origin, told);
    recorder.finish(call, status, output, endedAt);
    if (origin.subagent) return call;
    this.lastAtMs = Math.max(this.lastAtMs, origin.atMs ?? 0);
    if (told.tool === 'shell') this.#unlogged--;
    return call;
  }
}

/** A command also counts as failed if it got no approval, or if its process could not be started. */
function readFailed({ exit_code: exitCode, process_id: process }: Fields): ToolEvent['status'] {
  if (process) return 'error';
  return typeof exitCode !== 'number' ? 'denied' : exitCode === KILLED ? 'unfinished' : 'error';
}

function describe(name: string, input: Fields): { tool?: string; target?: string } {
  if (name === 'exec_command') return { tool: 'shell', target: string(input.cmd) };
  return name === 'spawn_agent'
    ? { tool: 'subagent', target: string(input.agent_type) ?? string(input.task_name) }
    : {};
}

/** A command that Codex would not run, such as `rm -f`, shows only in its reason, where it is quoted three times. */
function readRejected(output: string): string | undefined {
  const message = /^(?:.*: )?exec_command failed: CreateProcess \{ message: (".*") \}/m.exec(output)?.[1];
  const reason = /^Rejected\((".*")\)$/.exec(String(parseJson(message ?? '')))?.[1];
  const wrapped = /^`(.*)` rejected/s.exec(String(parseJson(reason ?? '')))?.[1];
  const command = wrapped ? parse(wrapped).commands[0]?.command : undefined;
  const last = command?.type === 'Command' ? command.suffix.at(-1) : undefined;
  return last?.type === 'Word' ? last.value : wrapped;
}
