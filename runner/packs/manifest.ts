import semver from 'semver';
import { z } from 'zod';
import { ignoreFailure } from '../common/failures.ts';
import { LIMITS } from '../common/limits.ts';
import { clip, decodeText } from '../common/text.ts';
import { findSyntaxFault } from '../document/document.ts';
import { PLUGIN_MANIFESTS } from '../harness/plugins/find.ts';
import { packNameSchema, packVersionSchema } from '../schema/packs/snapshot.ts';
import { PackFailure } from './failure.ts';

const text = z.string().optional().catch(undefined);
const words = z.array(z.string()).optional().catch(undefined);
const table = z.record(z.string(), z.unknown()).catch({});

/** A field of the wrong type counts as absent. */
const manifestSchema = z.object({
  name: text,
  version: text,
  description: text,
  license: text,
  keywords: words,
  files: words,
  main: text,
  browser: text,
  bin: z.union([z.string(), z.record(z.string(), z.string())]).catch({}),
  scripts: table,
  dependencies: table,
  optionalDependencies: table,
  peerDependencies: table,
  atlante: table,
});

export type Manifest = z.output<typeof manifestSchema> & { name: string; version: string };

/** Reads a pack's package.json, and refuses a name or version that could not be a folder and a route. */
export function parseManifest(content: Buffer | undefined): Manifest {
  if (!content) throw refuse('It has no package.json.');
  const manifest =
    content.length <= LIMITS.documentBytes &&
    ignoreFailure(() => manifestSchema.parse(JSON.parse(decodeText(content))));
  if (!manifest) {
    const { line = 0 } = content.length <= LIMITS.documentBytes ? findSyntaxFault(decodeText(content)) : {};
    throw refuse(`Its package.json is not a valid JSON object${line > 1 ? ` (line ${line})` : ''}.`);
  }
  const { data: name } = packNameSchema.safeParse(manifest.name);
  const { data: version } = packVersionSchema.safeParse(semver.valid(manifest.version));
  if (!name) throw refuse(`Its name, ${quote(manifest.name)}, is not one that a pack can have.`);
  if (!version) throw refuse(`Its version, ${quote(manifest.version)}, is not a version such as 1.0.0.`);
  return { ...manifest, name, version };
}

function quote(value = ''): string {
  return JSON.stringify(clip(value, 80));
}

function refuse(message: string): PackFailure {
  const next = 'A pack has a package.json with a lower-case npm name, a version and "atlante": { "format": 1 }.';
  return new PackFailure('invalid-pack', message, next);
}

/** For a pack with no preset of Atlante's. */
export function findKind(paths: string[]): 'plugin' | 'skills' | undefined {
  if (PLUGIN_MANIFESTS.some((path) => paths.includes(path))) return 'plugin';
  return paths.some((path) => /^((\.claude\/|\.agents\/)?skills\/([^/]+\/)?)?([^./][^/]*\/)?SKILL\.md$/.test(path))
    ? 'skills'
    : undefined;
}
