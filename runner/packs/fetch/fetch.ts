import { readFileSync } from 'node:fs';
import { basename, relative } from 'node:path';
import { isWithin } from '../../common/safe-path.ts';
import { formatBytes, formatDuration } from '../../common/units.ts';
import { findRealPath, inspect } from '../../disk/disk.ts';
import { PackFailure, refuseExcess } from '../failure.ts';
import type { Source } from '../source.ts';
import type { FetchContext, Fetched } from './context.ts';
import { readFolder } from './folder.ts';
import { fetchGit } from './git.ts';
import { fetchPackage, fetchUrl } from './registry.ts';
import { readTarball } from './tarball.ts';

/** Gets a pack's files into memory within the limits. None of its code runs. */
export async function fetchPack(source: Source, context: FetchContext): Promise<Fetched> {
  const { fetchMs } = context.limits;
  const deadline = AbortSignal.timeout(fetchMs);
  try {
    return await fetchSource(source, { ...context, signal: AbortSignal.any([context.signal, deadline]) });
  } catch (thrown) {
    if (!deadline.aborted) throw thrown;
    const message = `Fetching it took more than ${formatDuration(fetchMs)}.`;
    throw new PackFailure('pack-timeout', message, 'Check the connection, and sync again.');
  }
}

async function fetchSource(source: Source, context: FetchContext): Promise<Fetched> {
  const { project, limits } = context;
  switch (source.kind) {
    case 'folder': {
      const folder = requirePath(source.path, 'folder');
      const location = isWithin(project.root, source.path) ? `./${relative(project.root, source.path)}` : undefined;
      return {
        ...(await readFolder(folder, context)),
        source: { kind: 'folder', location },
        placeName: basename(source.path),
      };
    }
    case 'tarball': {
      const file = requirePath(source.path, 'file');
      if ((inspect(file)?.size ?? 0) > limits.downloadBytes) throw refuseExcess(formatBytes(limits.downloadBytes));
      const { integrity, ...read } = await readTarball(readFileSync(file), limits, source.integrity);
      return { ...read, source: { kind: 'tarball', location: basename(source.path), integrity } };
    }
    case 'git':
      return fetchGit(source, context);
    case 'npm':
      return fetchPackage(source, context);
    case 'url':
      return fetchUrl(source, context);
  }
}

function requirePath(path: string, kind: 'folder' | 'file'): string {
  const real = findRealPath(path);
  const stats = real === undefined ? undefined : inspect(real);
  if (real && (kind === 'folder' ? stats?.isDirectory() : stats?.isFile())) return real;
  const next = "A path is relative to the project's folder. For a repository on GitHub, write github:owner/name.";
  throw new PackFailure('pack-not-found', `There is no such ${kind}.`, next);
}
