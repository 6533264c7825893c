import { type Fields, fields } from '../../common/json.ts';
import type { ToolEvent } from '../../schema/transcript.ts';
import type { Awaited } from '../session/watch.ts';

/** Follows what Claude Code is busy with. It does not exit while a background task runs, even after its result. */
export class Activity {
  /** The calls that had started the background tasks which were running when the last result came. */
  leftovers: ToolEvent[] = [];
  /** Those that have not ended. */
  readonly #calls: ReadonlyMap<unknown, ToolEvent>;
  readonly #tasks = new Map<unknown, ToolEvent>();
  #turn: 'open' | 'answered' | 'over' = 'open';

  constructor(calls: ReadonlyMap<unknown, ToolEvent>) {
    this.#calls = calls;
  }

  /** What the session waits for after `event`. Undefined if the event is no sign of progress. */
  read(event: Fields): Awaited | undefined {
    const { type, subtype } = event;
    const call = this.#calls.get(event.tool_use_id);
    const isMain = !event.parent_tool_use_id;
    if (subtype === 'task_started' && call) this.#tasks.set(event.task_id, call);
    else if (subtype === 'task_notification') this.#tasks.delete(event.task_id);
    else if (subtype === 'init' || (type === 'user' && isMain)) this.#turn = 'open';
    else if (type === 'result') this.#turn = 'over';
    else if (type !== 'stream_event' && type !== 'assistant' && type !== 'user') return undefined;
    // Hooks run between the end of the reply and the result.
    if (isMain && fields(event, 'event', 'delta').stop_reason === 'end_turn') this.#turn = 'answered';
    if (type === 'result') this.leftovers = [...this.#tasks.values()];
    return this.#findAwaited();
  }

  #findAwaited(): Awaited {
    const tasks = [...this.#tasks.values()].map(({ tool }) => tool);
    if (this.#turn === 'over' && tasks.length > 0 && tasks.every((tool) => tool === 'shell')) return 'leftovers';
    if (this.#turn !== 'open' && !tasks.includes('subagent')) return 'work';
    const isWorking = this.#calls.values().some(({ tool, status }) => status === 'unfinished' && tool !== 'subagent');
    return isWorking ? 'work' : 'model';
  }
}
