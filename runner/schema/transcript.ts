import { posix } from 'node:path';
import { z } from 'zod';
import { type IsHarness, listPrintedSkills, listReadSkill } from '../common/shell/skill-reads.ts';

const common = {
  /** Milliseconds since the host started. */
  atMs: z.number().optional(),
  /** Set on a subagent's events: its name if known, else an id. */
  subagent: z.string().optional(),
  /** Which user turn it belongs to, from 0. Absent in the first. */
  turn: z.int().optional(),
  /** How many characters were left out of this event. */
  cut: z.int().optional(),
};

/** One line of `transcript.jsonl`. */
export const transcriptEventSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('message'), role: z.enum(['user', 'assistant']), text: z.string(), ...common }),
  /** What the model thought, where its host shows that. No check and no judge reads it. */
  z.object({ type: z.literal('reasoning'), text: z.string(), ...common }),
  z.object({
    type: z.literal('tool'),
    /** A name that means the same on every host (docs/hosts.md lists them), else the host's name in lower case. */
    tool: z.string(),
    /** The host's own name for the tool. */
    name: z.string(),
    /** What the call was about: a path, a command, a skill's or a subagent's name. */
    target: z.string().optional(),
    input: z.unknown().optional(),
    output: z.string().optional(),
    /** How much of `cut` was left out of the output. */
    outputCut: z.int().optional(),
    status: z.enum(['ok', 'error', 'denied', 'unfinished']),
    /** Its command was killed, or went on in the background and the host never told how it ended. `status` is then the call's alone. */
    unended: z.boolean().optional(),
    /** Of a command in the background: the calls that began within this time of it did not wait for its end. */
    overlapMs: z.number().optional(),
    /** Of a call to a stub: which command of the agent's shell call before it made it, from 0. */
    part: z.int().optional(),
    /** Of a shell call: its commands, from 0, that name a stub and never called it, as after a failure and `&&`. */
    skipped: z.array(z.int()).optional(),
    ...common,
  }),
  z.object({
    type: z.literal('notice'),
    level: z.enum(['info', 'warning', 'error']),
    text: z.string(),
    /** It says that events are missing because the agent did more than can be recorded. */
    overflow: z.literal(true).optional(),
    ...common,
  }),
]);

/** When a call ended, by this machine's clock. As a symbol, it is never stored. */
export const ENDED_AT: unique symbol = Symbol('ended at');

/** Of a past session's call: the subfolder that the host was in, from which its relative paths start. */
export const STARTED_IN: unique symbol = Symbol('started in');

export type TranscriptEvent = z.output<typeof transcriptEventSchema> & { [ENDED_AT]?: number; [STARTED_IN]?: string };

export interface Transcript {
  events: TranscriptEvent[];
  /** False when events are missing, so that the absence of a call proves nothing. */
  complete: boolean;
  /** It lacks only what the agent would have done, had it not been stopped. Never stored. */
  isStart?: boolean;
}

export type ToolEvent = Extract<TranscriptEvent, { type: 'tool' }>;

const NEUTRAL_NAMES = new Map([
  ['bash', 'shell'],
  ['powershell', 'shell'],
  ['multiedit', 'edit'],
  ['notebookedit', 'edit'],
  ['patch', 'edit'],
  ['apply_patch', 'edit'],
  ['agent', 'subagent'],
  ['task', 'subagent'],
]);

/** What a host's tool is called on every host. */
export function nameTool(name: string): string {
  return NEUTRAL_NAMES.get(name.toLowerCase()) ?? name.toLowerCase();
}

/**
 * The skills that a call asks for, and whether they loaded. Reading a SKILL.md puts the same text before the model as the
 * skill tool does. A command that printed one has loaded it, even if a later command failed.
 */
export function findSkills(
  call: ToolEvent,
  isHarness: IsHarness = () => false,
): { names: string[]; isLoaded: boolean } {
  const { tool, target = '', input, output = '', status } = call;
  const succeeded = status === 'ok';
  if (tool === 'skill') return { names: [target || 'unnamed'], isLoaded: succeeded };
  if (tool === 'read') return { names: listReadSkill(plainPaths(target), output, isHarness), isLoaded: succeeded };
  if (tool !== 'shell') return { names: [], isLoaded: false };
  const script = plainPaths(readTarget(tool, input) ?? target);
  // A denied command is taken at its word.
  const shown = { output, succeeded: succeeded || status === 'denied', isCut: Boolean(call.outputCut) };
  return { names: listPrintedSkills(script, readFolder(call), shown, isHarness), isLoaded: status !== 'denied' };
}

/** Where a shell call starts. */
export function readFolder(call: ToolEvent, scrub = (text: string): string => text): string {
  return plainPaths(scrub(placePath(readText(call.input, ['workdir', 'dir_path']) ?? '.', call)));
}

/** A path of a call's input, as it would be written from the project's root. */
export function placePath(path: string, { [STARTED_IN]: start }: ToolEvent): string {
  return start && !/^[/~]/.test(path) ? posix.join(start, path) : path;
}

export function listSkills(call: ToolEvent): string[] {
  return findSkills(call).names;
}

/** Paths start at the sandbox's root. A shell would read the stand-ins for the machine's folders as redirections. */
export function plainPaths(text: string): string {
  return text
    .replaceAll('<sandbox>/', '')
    .replaceAll('<sandbox>', '.')
    .replace(/<(temp|project|trialbook)>/g, '/$1');
}

const PATHS = ['file_path', 'filePath', 'notebook_path', 'path'];

/** The parameters that say what a call is about. */
const TARGETS = new Map([
  ['shell', ['command', 'cmd']],
  ['glob', ['pattern']],
  ['grep', ['pattern']],
  ['skill', ['skill', 'name', 'id', 'command']],
  ['subagent', ['subagent_type', 'agent']],
  ['webfetch', ['url']],
  ['websearch', ['query']],
]);

export function readTarget(tool: string, input: unknown): string | undefined {
  return readText(input, [...(TARGETS.get(tool) ?? PATHS), 'target']);
}

/** The first of these parameters that holds a text. */
export function readText(input: unknown, keys: string[]): string | undefined {
  const values = keys.map((key) => (input as Record<string, unknown> | null | undefined)?.[key]);
  return values.find((value): value is string => typeof value === 'string' && value !== '');
}

export function targetsPath(tool: string): boolean {
  return !TARGETS.has(tool);
}

/** What the user said in each turn. */
export function listSaid(events: TranscriptEvent[]): string[] {
  return events.flatMap((event) =>
    event.type === 'message' && event.role === 'user' && !event.subagent ? event.text : [],
  );
}

/** The server and the tool of a name such as `mcp__atlas__find`. */
export function splitMcpName(name: string): [server: string, tool: string] | undefined {
  const [, server, tool] = /^mcp__(.+?)__(.+)$/.exec(name) ?? [];
  return server && tool ? [server, tool] : undefined;
}
