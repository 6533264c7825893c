import { homedir } from 'node:os';
import { join } from 'node:path';
import { contentText, type Fields, fields, list, string } from '../../common/json.ts';
import { readFields } from '../files.ts';
import type { Log, PastFormat } from '../past/format.ts';
import type { PastReading } from '../past/reading.ts';
import { readTime } from '../session/transcript.ts';
import { ClaudeReader } from './reader.ts';

/** Records that say nothing of what was done. */
const IGNORED =
  /^(progress|summary|file-history-.*|queue-operation|last-prompt|call-started|api-request.*|cost-state|pr-link|relocated|worktree-state|declined-call|.*-title|agent-(name|setting|color)|(permission-)?mode|tag|atis-latch|tools-used)$/;

/** Lines of the type `user` that nobody typed. A command of the host's own starts with its name, and the user's with its message. */
const GENERATED = /^\s*<(command-name|local-command-|task-notification|bash-(input|stdout|stderr)|system-reminder)/;

const NOTIFICATION = /^\s*<task-notification>.*?<task-id>(.*?)<\/task-id>.*?<status>(\w+)</s;

export const PAST: PastFormat = {
  locate: () => ({
    folder: join(process.env.CLAUDE_CONFIG_DIR || join(homedir(), '.claude'), 'projects'),
    patterns: ['*/*.jsonl', '*/*/subagents/**/agent-*.jsonl'],
  }),
  readHeads(records) {
    const first = records.find(({ sessionId, cwd, uuid }) => sessionId && cwd && uuid);
    if (!first) return [];
    const commit = records.map(readCommit).find(Boolean);
    const head = {
      id: String(first.sessionId),
      folder: String(first.cwd),
      commit,
      startedAt: readTime(first.timestamp),
    };
    return [first.isSidechain ? { ...head, id: String(first.agentId), parent: head.id } : head];
  },
  read([own, ...subagents], reading) {
    const reader = new ClaudeReader(reading);
    /** By a subagent's id, the call that started it. */
    const calls = new Map<unknown, unknown>();
    const results: Fields[] = [];
    const logged = new Set(subagents.map(({ id }) => id));
    /** By the record that a prompt follows, its turn. A second prompt there takes the first one back. */
    const turns = new Map<unknown, number>();
    let command: string | undefined;
    for (const record of reading.readRecords(own.file)) {
      const { type, timestamp, data } = record;
      reading.id = string(record.sessionId) ?? reading.id;
      readNotification(record, reader);
      if (type === 'attachment') readAttachment(record, reader, reading);
      else if (type === 'user' || type === 'assistant' || type === 'system') {
        reader.readMessage(record, timestamp);
        if (type === 'user') command = readUser(record, command, turns, reading);
        if (record.subtype === 'compact_boundary' && reading.turn === 0) reading.markContinued();
        const { agentId, totalToolUseCount } = fields(record, 'toolUseResult');
        const call = agentId && fields(list(fields(record, 'message').content)[0]).tool_use_id;
        if (call) calls.set(agentId, call);
        if (call)
          results.push({
            type: 'system',
            subtype: 'task_notification',
            tool_use_id: call,
            usage: { tool_uses: totalToolUseCount },
          });
      } else if (fields(data).type === 'agent_progress') {
        // Earlier versions repeat a subagent's messages here.
        const message = fields(data, 'message');
        if (!logged.has(String(fields(data).agentId)))
          reader.readMessage(
            { ...message, parent_tool_use_id: record.parentToolUseID },
            message.timestamp ?? timestamp,
          );
      } else if (!IGNORED.test(String(type))) reading.skip(type);
    }
    for (const log of subagents) readSubagent(log, calls.get(log.id), reader, reading);
    // Only now is it known how many of each subagent's calls the logs hold.
    for (const result of results) reader.readMessage(result, undefined);
  },
};

/** The log has the end of a command in the background only as the words that the model was told. */
function readNotification({ type, message, attachment }: Fields, reader: ClaudeReader): void {
  const text = contentText(type === 'user' ? fields(message).content : fields(attachment).prompt);
  const [, id, status] = NOTIFICATION.exec(text) ?? [];
  if (id) reader.readMessage({ type: 'system', subtype: 'task_notification', task_id: id, status }, undefined);
}

function readAttachment(record: Fields, reader: ClaudeReader, reading: PastReading): void {
  reader.readLogged(record);
  const { type, prompt, commandMode } = fields(record, 'attachment');
  if (type === 'queued_command' && commandMode === 'prompt') reading.prompt(contentText(prompt), record.timestamp);
  reading.commit ??= readCommit(record);
}

function readCommit(record: Fields): string | undefined {
  return /Recent commits:\n([0-9a-f]{7,}) /.exec(string(fields(record, 'attachment', 'context').gitStatus) ?? '')?.[1];
}

/** Takes the slash command that the line before it typed, and returns the one that this line types. */
function readUser(
  record: Fields,
  command: string | undefined,
  turns: Map<unknown, number>,
  reading: PastReading,
): string | undefined {
  const { timestamp, isMeta, isCompactSummary, isSidechain, promptSource, parentUuid } = record;
  const text = contentText(fields(record, 'message').content);
  // Its shell stays where a call has left it.
  reading.moveTo(string(record.cwd));
  if (isMeta && command && text.startsWith('Base directory for this skill'))
    reading.recorder.loadSkill(command, 'Loaded by the slash command in the prompt.', reading.place(timestamp));
  if (isMeta || isCompactSummary || isSidechain || promptSource === 'system' || GENERATED.test(text)) return undefined;
  const [, name, words = ''] =
    /^<command-message>.*?<command-name>\/?(.+?)<\/command-name>(?:\s*<command-args>(.*)<\/command-args>)?/s.exec(
      text,
    ) ?? [];
  if (text.startsWith('[Request interrupted by user')) reading.interrupt(timestamp);
  else if (text.trim()) {
    const undone = turns.get(parentUuid);
    if (undone !== undefined) reading.rewind(undone);
    else if (parentUuid !== undefined) turns.set(parentUuid, reading.turn);
    reading.prompt(name ? `/${name} ${words}`.trim() : text, timestamp);
  }
  return name;
}

function readSubagent({ file, id }: Log, call: unknown, reader: ClaudeReader, reading: PastReading): void {
  const { toolUseId, agentType } = readFields(file.replace(/\.jsonl$/, '.meta.json'));
  const origin = { parent_tool_use_id: toolUseId ?? call ?? id, subagent_type: agentType };
  for (const record of reading.readRecords(file)) {
    if (record.type === 'user' || record.type === 'assistant')
      reader.readMessage({ ...record, ...origin }, record.timestamp);
    if (record.type === 'user') reading.moveTo(string(record.cwd));
  }
}
