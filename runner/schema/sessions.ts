/** In how many sessions a rule applied, and how many of them kept it. */
export interface Observed {
  applied: number;
  kept: number;
}

/** A place where a session broke a rule. All of it is redacted. */
export interface Breach {
  session: string;
  /** In ISO 8601. */
  startedAt: string;
  reason: string;
  /** From 1. Absent where it left something out, and no step is at fault. */
  step?: number;
  /** From 0. */
  turn: number;
  /** That step in a line. */
  action?: string;
  /** How often the session broke it. */
  times: number;
}

export interface ObservedRule extends Observed {
  name: string;
  /** The sessions whose logs cannot decide it, and why, the commonest cause first. */
  unknown: number;
  causes: string[];
  /** Of the sessions that were not given its words, which count in nothing else. */
  withoutWords: Observed;
  /** Of the sessions that were compacted: up to the first compaction, and from there on. */
  beforeCompaction: Observed;
  afterCompaction: Observed;
  /** For `"which": "each"`: counted by those calls. */
  occasions?: Observed;
  /** The worst first. */
  examples: Breach[];
}

/** What `sessions --json` prints. */
export interface SessionsReport {
  sessions: number;
  hosts: Record<string, number>;
  /** None of them ran in this project. */
  isForeign: boolean;
  rules: ObservedRule[];
  /** `loaded` counts sessions. The project's own skills are all here. */
  skills: { name: string; loaded: number }[];
  /** How many records of each type were not understood. */
  skipped: Record<string, number>;
}
