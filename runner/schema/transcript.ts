import { z } from 'zod';

const common = {
  /** Milliseconds since the host started. */
  atMs: z.number().optional(),
  /** Set on a subagent's events: its name if known, else an id. */
  subagent: z.string().optional(),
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
    status: z.enum(['ok', 'error', 'denied', 'unfinished']),
    ...common,
  }),
  z.object({ type: z.literal('notice'), level: z.enum(['info', 'warning', 'error']), text: z.string(), ...common }),
]);

export type TranscriptEvent = z.output<typeof transcriptEventSchema>;

export interface Transcript {
  events: TranscriptEvent[];
  /** False when events are missing, so that the absence of a call proves nothing. */
  complete: boolean;
}
