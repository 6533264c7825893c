import { z } from 'zod';

/** A file of evidence beside a report. */
export const storedFileSchema = z.object({
  /** Its path from the run's folder. Trialbook chooses these names, never an agent. */
  file: z.string().regex(/^[\w-][\w.-]*(\/[\w-][\w.-]*)*$/, 'Evidence must be inside the folder of its run'),
  /** A file that is both cut and redacted is marked `cut`. Of a `private` one, which git ignores, `file` has only the hash. */
  state: z.enum(['whole', 'cut', 'redacted', 'private']),
  /** The size of the original, before any cut or redaction. */
  bytes: z.int().min(0),
});

/** A stored copy of a file that lay in the sandbox at `path`. */
export const storedCopySchema = storedFileSchema.extend({
  path: z.string(),
  /** Of the content of a `private` file. */
  sha256: z.string().optional(),
  binary: z.boolean().optional(),
  executable: z.boolean().optional(),
});

export type StoredFile = z.output<typeof storedFileSchema>;
export type StoredCopy = z.output<typeof storedCopySchema>;
