import { parse } from 'unbash';
import type { ToolEvent } from '../../schema/transcript.ts';
import type { Fields } from '../json.ts';
import { contentText, fields, parseJson, string, strings } from '../json.ts';
import type { TurnState } from '../logged/turn.ts';
import type { Origin } from '../session/transcript.ts';
import { FAILED, listOffered } from './protocol.ts';

/** The tool that runs a script. What the script does is logged call by call. */
const SCRIPT = 'exec';

/** A call that the model made, until its log says what came of it. */
interface Asked {
  name: string;
  input: unknown;
  origin: Origin;
}

/**
 * Puts Codex's calls in the transcript. A command, a patch and an MCP call are logged as items when they end, whether the
 * model or its script made them. Any other call, and one that never got that far, has only a request and a response.
 */
export class CodexCalls {
  /** When the main agent's last call began. */
  lastAtMs = 0;
  readonly #state: TurnState;
  readonly #asked = new Map<unknown, Asked>();
  readonly #running = new Map<unknown, Asked>();
  #unlogged = 0;

  constructor(state: TurnState) {
    this.#state = state;
  }

  /** A command that a script started is not logged if Codex is stopped before it ends. */
  notePrinted({ id, command, status }: Fields): void {
    if (status !== 'in_progress') return void this.#running.delete(id);
    this.#running.set(id, { name: 'exec_command', input: { cmd: command }, origin: this.#state.place(undefined) });
    this.#unlogged++;
  }

  readResponse(payload: Fields, origin: Origin): void {
    const { type, call_id: id, name, role, content } = payload;
    const skill = role === 'user' && /^<skill>\s*<name>(.+?)<\/name>/.exec(contentText(content))?.[1];
    if (skill) this.#state.recorder.loadSkill(skill, 'Loaded by its name in the prompt.', origin);
    if (role === 'developer' && !origin.subagent && contentText(content).includes('<skills_instructions>'))
      this.#state.noteSkills([...listOffered(contentText(content)).keys()]);
    if (String(type).endsWith('_call') && string(name)) {
      this.#asked.set(id, {
        name: String(name),
        input: payload.input ? { input: payload.input } : parseJson(String(payload.arguments)),
        origin,
      });
      this.#state.watch.waitFor('work');
    } else if (String(type).endsWith('_call_output')) {
      const [asked, output] = [this.#asked.get(id), contentText(payload.output)];
      this.#state.watch.waitFor('model');
      if (!asked || (asked.name === 'exec_command' && /^Process running with session ID/m.test(output))) return;
      this.#asked.delete(id);
      const rejected = readRejected(output);
      if (rejected) this.#record({ ...asked, name: 'exec_command', input: { cmd: rejected } }, 'denied', output);
      else if (asked.name !== SCRIPT || FAILED.test(output))
        this.#record(asked, FAILED.test(output) ? 'error' : 'ok', output);
    }
  }

  readItem(item: Fields, origin: Origin): void {
    const status = item.status === 'completed' ? 'ok' : item.status === 'declined' ? 'denied' : 'error';
    if (item.type === 'CommandExecution') {
      const cmd = strings(item.command).at(-1);
      this.#record({ name: 'exec_command', input: { cmd }, origin }, status, string(item.aggregated_output));
    } else if (item.type === 'FileChange') {
      for (const [path, change] of Object.entries(fields(item, 'changes'))) {
        const told = { tool: fields(change).type === 'add' ? 'write' : 'edit', target: path };
        this.#record(
          { name: 'apply_patch', input: { path, ...fields(change) }, origin },
          status,
          string(item.stdout),
          told,
        );
      }
    } else if (item.type === 'McpToolCall') {
      const output = contentText(fields(item, 'result').content) || string(fields(item, 'error').message);
      this.#record({ name: `mcp__${item.server}__${item.tool}`, input: item.arguments, origin }, status, output);
    } else return;
    this.#asked.delete(item.id);
  }

  finish(): void {
    for (const asked of this.#asked.values()) if (asked.name !== SCRIPT) this.#record(asked, 'unfinished');
    for (const asked of [...this.#running.values()].reverse())
      if (this.#unlogged > 0) this.#record(asked, 'unfinished');
  }

  #record(
    { name, input, origin }: Asked,
    status: ToolEvent['status'],
    output = '',
    told = describe(name, fields(input)),
  ): void {
    const { recorder } = this.#state;
    recorder.finish(recorder.call(name, input, origin, told), status, output);
    if (origin.subagent) return;
    this.lastAtMs = Math.max(this.lastAtMs, origin.atMs ?? 0);
    if (told.tool === 'shell') this.#unlogged--;
  }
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
