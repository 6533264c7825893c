import { type Fields, fields, number, parseJson } from '../../../common/json.ts';
import { LIMITS } from '../../../common/limits.ts';
import type { Usage } from '../../../schema/trial.ts';
import type { Failure } from '../../session/faults.ts';
import { addUsage, NO_USAGE } from '../../session/usage.ts';
import { readFailure, readUsage } from '../parts.ts';
import { readDatabase } from './sqlite.ts';

// OpenCode's event stream leaves out subagents, retries, calls that never ended, and which agent and model ran. Its
// database has them all. The layout is not a promise of OpenCode's, so every reader here may return undefined.

/** One trial's sessions: the one with this title or id, and those of its subagents. */
export interface Source {
  file: string;
  major: 1 | 2;
  title: string;
}

export interface Progress {
  usage: Usage;
  /** Grows whenever the model sends anything. */
  parts: number;
  /** A tool is running, or a reply is under way. The database shows nothing of a part's progress until it ends. */
  isBusy: boolean;
  retry?: { failure: Failure; times: number };
}

const family = (table: string): string => `
  WITH RECURSIVE family(id, parent) AS (
    SELECT id, parent_id FROM ${table} WHERE :title IN (title, id)
    UNION SELECT child.id, child.parent_id FROM ${table} child JOIN family ON child.parent_id = family.id)`;

const bounded = (row: string): string => `iif(length(${row}.data) <= ${LIMITS.lineBytes}, ${row}.data, NULL)`;

/** Whether the JSON of a part is a call that has not ended. A subagent's own parts tell what it is doing. */
const running = (part: string): string => `${part} ->> '$.state.status' NOT IN ('completed', 'error')
  AND coalesce(${part} ->> 'tool', ${part} ->> 'name') NOT IN ('task', 'subagent')`;

const QUERIES = {
  1: {
    progress: `${family('session')} SELECT data -> 'tokens' AS tokens, NULL AS retry,
        ${running('data')} OR (data ->> 'text' = '' AND data -> '$.time.end' IS NULL) AS busy
      FROM part WHERE session_id IN (SELECT id FROM family)`,
    rows: `${family('session')}
      SELECT parent, m.id AS step, m.data ->> 'role' AS type, ${bounded('m')} AS message, p.id AS partId,
        ${bounded('p')} AS part, coalesce(p.time_created, m.time_created) AS time
      FROM family JOIN message m ON m.session_id = family.id LEFT JOIN part p ON p.message_id = m.id
      ORDER BY time, p.id`,
  },
  2: {
    progress: `${family('session_v2')} SELECT data -> 'tokens' AS tokens, data -> 'retry' AS retry,
        data -> '$.time.completed' IS NULL AND EXISTS (
          SELECT 1 FROM json_each(data, '$.content') WHERE ${running('value')} OR value ->> 'text' = '') AS busy
      FROM session_message WHERE session_id IN (SELECT id FROM family)`,
    rows: `${family('session_v2')}
      SELECT parent, m.id AS step, m.type, ${bounded('m')} AS message, m.time_created AS time
      FROM family JOIN session_message m ON m.session_id = family.id ORDER BY time, m.seq`,
  },
};

/** What version 2 gave the model at the start, by its key. */
const GIVEN = `SELECT blob.value FROM session_v2 session JOIN instruction_state state ON state.session_id = session.id
  JOIN instruction_blob blob ON blob.hash = state.initial_values ->> :path WHERE :title IN (title, session.id)`;

/** Cheap enough to call while the session runs. */
export function readProgress({ file, major, title }: Source): Progress | undefined {
  return readDatabase(file, (database) => {
    const progress: Progress = { usage: NO_USAGE, parts: 0, isBusy: false };
    for (const row of database.prepare(QUERIES[major].progress).iterate({ title })) {
      progress.parts += Number(major === 1 || row.tokens !== null);
      progress.usage = addUsage(progress.usage, readUsage(parse(row.tokens)));
      progress.isBusy ||= Boolean(row.busy);
      const { error, at, attempt } = parse(row.retry);
      if (!error || row.tokens) continue;
      const wait = Math.max(0, (number(at) ?? 0) - Date.now());
      const failure = readFailure(error, wait);
      // `attempt` is the number of the try to come.
      if (failure.status === 'fault') progress.retry = { failure, times: (number(attempt) ?? 2) - 1 };
    }
    return progress;
  });
}

/** The rows of the sessions' messages, and then what the model was given. `since` leaves out earlier turns. */
export function readRows({ file, major, title }: Source, since: number): Fields[] {
  const rows = readDatabase(file, (database) => database.prepare(QUERIES[major].rows).all({ title })) ?? [];
  const readGiven = (key: string): unknown =>
    readDatabase(file, (database) =>
      parseJson(String(database.prepare(GIVEN).get({ title, path: `$."${key}"` })?.value)),
    );
  const messages = rows
    .filter(({ time }) => Number(time) >= since)
    .map(({ message, part, ...row }) => ({
      ...row,
      message: parse(message),
      part: parse(part),
      isTooLarge: message === null || (Boolean(row.partId) && part === null),
    }));
  if (major === 1 || rows.length === 0) return messages;
  const given = { instructions: readGiven('core/instructions') ?? [], skills: readGiven('core/skill-guidance') };
  return [...messages, { type: 'given', ...given }];
}

function parse(column: unknown): Fields {
  return fields(typeof column === 'string' ? parseJson(column) : undefined);
}
