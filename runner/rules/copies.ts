import { posix } from 'node:path';
import type { FileContent } from '../schema/files.ts';
import { sha256 } from '../schema/fingerprint.ts';

/**
 * Projects link or copy their instructions to where each host looks, as `CLAUDE.md` to `AGENTS.md`. Gives the paths that
 * hold one file's text for the same part of the project, the file's own among them and the shallowest first.
 */
export function findCopies(files: readonly FileContent[]): (path: string) => string[] {
  const identify = ({ path, content }: FileContent): string =>
    /\.md$|(^|\/)skills\//.test(path) && content.length > 0 ? `${readScope(path)} ${sha256(content)}` : path;
  const groups = [...Map.groupBy(files, identify).values()].map((group) =>
    group.map(({ path }) => path).sort((a, b) => a.split('/').length - b.split('/').length),
  );
  const byPath = new Map(groups.flatMap((paths) => paths.map((path) => [path, paths] as const)));
  return (path) => byPath.get(path) ?? [path];
}

/** The folder above any host's own, and for a skill's file, its place from the skill's name on. */
function readScope(path: string): string {
  const folder = `/${posix.dirname(path)}`.replace(/\/(\.|skills(\/|$)).*/s, '');
  return `${folder} ${/(?<=(^|\/)skills\/).*/s.exec(path)?.[0] ?? ''}`;
}
