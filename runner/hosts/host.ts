import type { Diagnostic } from '../common/diagnostic.ts';
import type { Fields } from '../common/json.ts';
import type { Launcher, Role } from '../machine/launcher.ts';
import type { Machine } from '../machine/machine.ts';
import type { Harness, SampleTurn } from '../schema/files.ts';
import type { Transcript, TranscriptEvent } from '../schema/transcript.ts';
import type { Fault, Note, Received, Usage } from '../schema/trial.ts';

export interface HostRequest {
  /** Of a built-in host or a command host. */
  name: string;
  /** A command host's argv, with `{root}` still in it. */
  command?: string[];
  /** The project root. */
  root: string;
  /** As the user gave it. Absent means their own default for this host. */
  model?: string;
  /** Some scenario has a `task.agent`. */
  namesAgent: boolean;
  /** Of the files that some trial's sandbox starts with. A judge has none. */
  paths?: { fixtures: string[]; harness: string[] };
  /** The names of more variables to pass on (`eval.env`). */
  env: string[];
  /** An empty folder outside HOME for the host's own use, removed after the run. */
  scratch: string;
  signal: AbortSignal;
}

/** A host whose version, sign-in and model have been checked. Sessions may run at the same time. */
export interface Host {
  name: string;
  /** What its programs count as on the machine: a `session`, unless it says otherwise. */
  role?: Role;
  version?: string;
  /** The value for `--model` that repeats this choice. A command host may have none. */
  model?: string;
  /** Set when the user named no model: where their default came from, in words. */
  modelSource?: string;
  /** The effort level that the user set, which every session runs with. */
  effort?: string;
  /** The values of every credential that sessions can reach, for redaction. It may grow during a run. */
  secrets: string[];
  warnings: Diagnostic[];
  /** Whether a sandbox path is the host's own bookkeeping rather than the agent's work. */
  isBookkeeping(path: string): boolean;
  openSession(request: SessionRequest): Promise<Session>;
  close(): Promise<void>;
}

/** One trial's use of a host: a HOME, settings and a login of its own. */
export interface Session {
  /**
   * One user turn, and what that turn alone did and spent. A further call goes on in the same conversation. It never
   * throws for what the host or the agent did, and the host's processes are gone when it returns.
   */
  send(prompt: string, rest?: Allowance): Promise<SessionResult>;
  /** Takes the login away, and the host's own files out of the sandbox. */
  close(): Promise<void>;
}

/** What earlier turns have left of a session's limits. */
export type Allowance = Pick<SessionRequest, 'timeoutMs' | 'maxTokens' | 'maxTurns' | 'onTokens'>;

/** A session's request, with the prompt that is being answered. */
export interface Turn extends SessionRequest {
  prompt: string;
}

export interface SessionRequest {
  /** Holds the fixture, the harness and a git repository. */
  sandbox: string;
  /** An empty folder beside the sandbox, for the session's HOME and the like. */
  state: string;
  scenario: string;
  trial: number;
  /** Free for this trial alone. */
  port: number;
  agent?: string;
  /** Already in the sandbox. */
  harness: Harness;
  /** What the scripted model plays. */
  script?: { turns: SampleTurn[] };
  standIns?: StandInPrograms;
  /** For a host that can stop a session at a cost. */
  maxCostUsd?: number;
  stopAtSkill?: boolean;
  /** The skills that the scenario's checks are about. */
  testedSkills?: string[];
  /** Makes it a plain question: this is the system prompt, and there are no tools and no other instructions. */
  system?: string;
  /** The main agent's model calls. */
  maxTurns?: number;
  timeoutMs: number;
  maxTokens: number;
  /** Cache reads do not count toward `maxTokens`, as under the default limit. */
  excludesCacheReads?: boolean;
  /** More variables for the host and the agent's shell, such as `TRIALBOOK_PORT`. */
  env?: Record<string, string>;
  signal: AbortSignal;
  /** Where the host's programs start. */
  machine: Machine;
  /** Called with the running total as the host reports usage. */
  onTokens?: (tokens: number) => void;
  /** Called with each event as it is read, and with a call again when it ends. */
  onStep?: (event: TranscriptEvent) => void;
}

/** What relays to a task's stand-ins. */
export interface StandInPrograms {
  /** Holds all of it. Programs must be able to write there. */
  folder: string;
  putStubsFirst(launcher: Launcher): Launcher;
  /** The command of each mocked MCP server. */
  servers: Record<string, string[]>;
  /** Gives the command of a hook that has the user answer the host's question tool. Absent if the task has no replies. */
  openHook?(answer: AnswerHook): string[];
}

/** What a hook prints for an input. */
export type AnswerHook = (input: Fields, reply: (question: string) => Promise<string | undefined>) => Promise<Fields>;

export type SessionEnd =
  | { status: 'timeout' | 'interrupted' }
  | { status: 'completed'; atSkill?: boolean }
  | { status: 'budget-exceeded'; limit?: 'turns' }
  /** The model refused, ran out of output or context, or went in circles. A harness can cause these, so the trial fails. */
  | { status: 'cut-short'; cause: 'refusal' | 'output-limit' | 'context' | 'loop'; message: string }
  /** `message` has the provider's or the host's own words. */
  | { status: 'fault'; fault: Fault; message: string; retryAfterMs?: number };

/** What a session left, however it ended. Nothing here is redacted yet. */
export interface SessionResult {
  end: SessionEnd;
  durationMs: number;
  /** Subagents included. Absent when the host reported none. */
  usage?: Usage;
  cost?: number;
  /** The main agent's. */
  modelCalls?: number;
  model?: string;
  received?: Received;
  answer: string;
  answerCut?: boolean;
  /** Absent for a host that gives none. */
  transcript?: Transcript;
  /** The host told nothing of this turn. If it tells of another, it made no call in this one. */
  isUntold?: boolean;
  warnings: Note[];
}

/** What a session that is no trial asks for. With no harness, none of the project's hooks or servers starts. */
export const NO_TRIAL = {
  scenario: '',
  trial: 0,
  port: 0,
  harness: { files: [], fingerprint: '', stale: false },
} satisfies Partial<SessionRequest>;
