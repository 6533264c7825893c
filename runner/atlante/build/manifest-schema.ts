import { z } from 'zod';
import { findPathFault, normalizePath } from '../../common/safe-path.ts';

export const nativeIdSchema = z
  .string()
  .max(64)
  .regex(/^[a-z0-9]+(?:-[a-z0-9]+)*$/, 'An id has lower-case letters and digits, with single dashes between them');

const entrySchema = z
  .strictObject({
    kind: z.enum(['agent', 'skill']),
    id: nativeIdSchema,
    path: z.string().refine((path) => !findPathFault(path) && normalizePath(path) === path, 'This is not a safe path'),
    sha256: z.string().regex(/^[0-9a-f]{64}$/, 'This is not a SHA-256 hash'),
  })
  .refine(
    ({ kind, id, path }) => path.endsWith(kind === 'agent' ? `/${id}.md` : `/${id}/SKILL.md`),
    'The path does not fit the kind and id',
  );

/** Atlante's list of the files that a build owns. It takes no other key, or Atlante would refuse it. */
export const manifestSchema = z.strictObject({
  format: z.enum(['atlante-opencode-native', 'atlante-claude-code-native']),
  version: z.literal(1),
  files: z
    .array(entrySchema)
    .refine((files) => new Set(files.map(({ path }) => path)).size === files.length, 'A path is listed twice'),
});

/** What Trialbook keeps beside a manifest: the sources that it built that very manifest from. */
export const buildRecordSchema = z.object({ formatVersion: z.literal(1), manifest: z.string(), sources: z.string() });

export type ManifestEntry = z.output<typeof entrySchema>;
export type BuildRecord = z.output<typeof buildRecordSchema>;
