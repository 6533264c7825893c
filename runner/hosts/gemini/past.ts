import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { contentText, type Fields, fields, list, string } from '../../common/json.ts';
import { listPrefixes } from '../../disk/disk.ts';
import { sha256 } from '../../schema/fingerprint.ts';
import { readSmallFile } from '../files.ts';
import type { PastFormat } from '../past/format.ts';
import { readTime } from '../session/transcript.ts';
import { createChats, GeminiReader } from './reader.ts';

const KNOWN = /^(user|gemini|info|warning|error|undefined)$/;

/** Messages of the type `user` that are no prompt. The second tells of a command that the user ran with `!`. */
const GENERATED = /^(<session_context>|I ran the following shell command:\n```)/;

export const PAST: PastFormat = {
  locate: () => ({
    folder: join(process.env.GEMINI_CLI_HOME || homedir(), '.gemini/tmp'),
    patterns: ['*/chats/**/*.{json,jsonl}'],
  }),
  readHeads(records, file) {
    const { sessionId, projectHash, kind, startTime } = records[0] ?? {};
    if (!sessionId || !projectHash) return [];
    const parent = kind === 'subagent' ? basename(dirname(file)) : undefined;
    const noted = readSmallFile(join(file, parent ? '../../..' : '../..', '.project_root'))
      ?.toString()
      .trim();
    return [
      {
        id: String(sessionId),
        parent,
        folder: noted || findRoot(records, projectHash),
        startedAt: readTime(startTime),
      },
    ];
  },
  /** The log is of edits, and a rewind takes messages away. What they did was done all the same, so they stay. */
  read(logs, reading) {
    const chats = createChats();
    const reader = new GeminiReader(reading, chats);
    /** The turn of each prompt, by its id. */
    const turns = new Map<unknown, number>();
    for (const { file, parent } of logs) {
      for (const record of reading.readRecords(file)) {
        // Earlier versions wrote one document, with all of the messages in it.
        for (const message of [
          record,
          ...list(record.messages ?? fields(record, '$set').messages).map((one) => fields(one)),
        ]) {
          reader.readLogged(message, file);
          if (!KNOWN.test(String(message.type))) reading.skip(message.type);
          const text = message.type === 'user' && !parent && contentText(message.displayContent ?? message.content);
          if (!text || GENERATED.test(text) || turns.has(message.id) || chats.compacting.has(file)) continue;
          turns.set(message.id, reading.turn);
          reading.prompt(text, message.timestamp);
        }
        const undone = record.$rewindTo ? turns.get(record.$rewindTo) : undefined;
        if (undone !== undefined) reading.rewind(undone);
      }
    }
  },
};

/** The header has only the hash of the project's path, which the paths in its messages start with. */
function findRoot(records: Fields[], hash: unknown): string | undefined {
  const paths = new Set(JSON.stringify(records).match(/(?<=")\/[^"\\\n]{1,300}/g));
  const folders = new Set([...paths].flatMap((path) => listPrefixes(path.slice(1)).map((prefix) => `/${prefix}`)));
  return [process.cwd(), ...folders].find((folder) => sha256(folder) === string(hash));
}
