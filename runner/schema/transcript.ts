import { z } from 'zod';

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

export type TranscriptEvent = z.output<typeof transcriptEventSchema>;

export interface Transcript {
  events: TranscriptEvent[];
  /** False when events are missing, so that the absence of a call proves nothing. */
  complete: boolean;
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

/** A shell command that prints its files, up to the next command or a redirection. */
const PRINTS = /(?:^|[\n;&|(])[ \t]*(?:cat|head|tail|less|nl|sed -n) [^\n;&|>]*/g;

/** The skills that a call loads. Reading a SKILL.md puts the same text before the model as the skill tool does. */
export function listSkills({ tool, target = '', output = '' }: ToolEvent): string[] {
  if (tool === 'skill') return [target || 'unnamed'];
  const paths = tool === 'read' ? target : tool === 'shell' ? target.match(PRINTS)?.join(' ') : undefined;
  const folders = [...(paths ?? '').matchAll(/([^/\s"']+)\/SKILL\.md(?![\w.])/g)].flatMap(([, name]) => name ?? []);
  // A host may know a skill by the name in its front matter. A read tool puts a number before each line.
  const declared = folders.length > 0 ? /^[ \d]*[\t:→]? ?name: *["']?([\w-]+)/m.exec(output)?.[1] : undefined;
  return declared ? [...folders, declared] : folders;
}

const PATHS = ['file_path', 'filePath', 'notebook_path', 'path'];

/** The parameters that say what a call is about. */
const TARGETS = new Map([
  ['shell', ['command']],
  ['glob', ['pattern']],
  ['grep', ['pattern']],
  ['skill', ['skill', 'name', 'id', 'command']],
  ['subagent', ['subagent_type', 'agent']],
  ['webfetch', ['url']],
  ['websearch', ['query']],
]);

export function readTarget(tool: string, input: unknown): string | undefined {
  const values = [...(TARGETS.get(tool) ?? PATHS), 'target'].map(
    (key) => (input as Record<string, unknown> | null | undefined)?.[key],
  );
  return values.find((value): value is string => typeof value === 'string' && value !== '');
}

export function targetsPath(tool: string): boolean {
  return !TARGETS.has(tool);
}
