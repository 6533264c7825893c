import { homedir } from 'node:os';
import { join } from 'node:path';
import { contentText, type Fields, fields, parseJson, string, strings } from '../../common/json.ts';
import type { PastFormat } from '../past/format.ts';
import { readTime } from '../session/transcript.ts';
import { CodexReader } from './reader.ts';

const KNOWN =
  /^(session_meta|response_item|event_msg|turn_context|compacted|world_state|token_usage_record|inter_agent_.*)$/;
const SHELLS = ['shell', 'shell_command'];

/** A script's call that types more than nothing or Ctrl-C. */
const TYPES = /write_stdin\([^)]*?\bchars"?\s*:\s*(?!\s|["'`](\\u0003|\\x03)?["'`])/;

export const PAST: PastFormat = {
  locate: () => ({
    folder: process.env.CODEX_HOME || join(homedir(), '.codex'),
    patterns: ['{sessions,archived_sessions}/**/rollout-*.{jsonl,jsonl.zst}'],
  }),
  readHeads([first]) {
    if (first?.type !== 'session_meta') return [];
    const { id, session_id: session, parent_thread_id: parent, cwd, git, timestamp } = fields(first, 'payload');
    return [
      {
        id: String(id),
        parent: parent ? string(session ?? parent) : undefined,
        folder: string(cwd),
        commit: string(fields(git).commit_hash),
        startedAt: readTime(timestamp),
      },
    ];
  },
  read(logs, reading) {
    const reader = new CodexReader(reading, { byFile: new Map() });
    let isFork = false;
    for (const { file, parent } of logs) {
      let modernize: ((record: Fields) => Fields[]) | undefined;
      for (const logged of reading.readRecords(file)) {
        const { type, timestamp } = logged;
        const payload = fields(logged, 'payload');
        modernize ??= payload.history_mode === 'paginated' ? (record) => [record] : createModernizer();
        if (!KNOWN.test(String(type))) reading.skip(type);
        for (const record of modernize(logged)) {
          reader.readLogged(record, file);
          const item = fields(record, 'payload', 'item');
          if (item.type === 'UserMessage' && !parent) reading.prompt(contentText(item.content), timestamp);
        }
        if (payload.type === 'custom_tool_call' && TYPES.test(String(payload.input)))
          reading.recorder.markMissing('The log lacks what a script typed into a running program.');
        if (parent) continue;
        if (payload.history_base) reading.markContinued();
        reading.commit ??= string(fields(payload, 'git').commit_hash);
        isFork ||= Boolean(payload.forked_from_id);
        if (payload.type === 'thread_rolled_back') reading.rewind(reading.turn - Number(payload.num_turns));
        if (payload.type === 'turn_aborted') reading.interrupt(timestamp);
      }
    }
    reader.finishCalls();
    // A fork goes on from another log, which has its instructions.
    if (isFork && reading.given.instructions?.length === 0) reading.given.instructions = undefined;
  },
};

/** Before its log had items, a message was an event, and a command had only a request and its responses. */
function createModernizer(): (record: Fields) => Fields[] {
  /** The command that started each running process, and the process that each call to `write_stdin` asks about. */
  const [commands, polls] = [new Map<string, unknown>(), new Map<unknown, string>()];
  return (record) => {
    const payload = fields(record, 'payload');
    const { type, name, call_id: call, message } = payload;
    const replace = (other: Fields): Fields => ({ ...record, payload: other });
    const kind =
      type === 'user_message'
        ? 'UserMessage'
        : type === 'agent_message' && record.type === 'event_msg' && 'AgentMessage';
    if (kind) return [replace({ type: 'item_completed', item: { type: kind, content: message } })];
    if (type === 'function_call' && name === 'write_stdin')
      polls.set(call, String(fields(parseJson(String(payload.arguments))).session_id));
    if (type === 'function_call' && SHELLS.includes(String(name))) {
      const { command, workdir } = fields(parseJson(String(payload.arguments)));
      const cmd = string(command) ?? strings(command).at(-1);
      return [replace({ ...payload, name: 'exec_command', arguments: JSON.stringify({ cmd, workdir }) })];
    }
    if (type !== 'function_call_output') return [record];
    const running = /^Process running with session ID (\d+)/m.exec(contentText(payload.output).slice(0, 300))?.[1];
    if (running && !polls.has(call)) commands.set(running, call);
    const ended = !running && commands.get(polls.get(call) ?? '');
    return ended ? [replace({ ...payload, call_id: ended }), record] : [record];
  };
}
