import type { Fields } from '../../common/json.ts';
import type { PastReading } from './reading.ts';

/** What the start of a log says of its session. */
export interface Head {
  id: string;
  /** For a subagent's log: the id of the session that it belongs to. */
  parent?: string;
  /** Where it ran. */
  folder?: string;
  /** HEAD when it started, in full or in short. */
  commit?: string;
  /** In milliseconds. */
  startedAt?: number;
  /** In a file that holds many sessions: what changes when this one does. */
  stamp?: string;
}

export interface Log extends Head {
  file: string;
}

/** How one host keeps the sessions of its user. Nothing here writes, or opens a file that holds a login. */
export interface PastFormat {
  /** Its files of sessions for this user. */
  locate(): { folder: string; patterns: string[] };
  /** The sessions that a file holds, given its first records. None if it is not this host's. */
  readHeads(records: Fields[], file: string): Head[];
  /** Puts a session and its subagents through the host's reader. The session's own log is the first. */
  read(logs: [Log, ...Log[]], reading: PastReading): void;
}
