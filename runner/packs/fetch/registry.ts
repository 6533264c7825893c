import { basename } from 'node:path';
import pacote from 'pacote';
import { formatBytes } from '../../schema/describe/units.ts';
import { codeOf, messageOf } from '../../schema/diagnostic.ts';
import { PackFailure, refuseExcess } from '../failure.ts';
import { parseManifest } from '../manifest.ts';
import type { FetchContext, Fetched } from './context.ts';
import { readNpmOptions } from './npm-config.ts';
import { readTarball, refuseIntegrity } from './tarball.ts';

// pacote runs `prepare` for folders and repositories, so it is only ever given registry packages and web addresses.

export function fetchPackage({ name, spec }: { name: string; spec: string }, context: FetchContext): Promise<Fetched> {
  return withRegistry(context, async (options) => {
    const { version, _resolved: resolved, _integrity: expected } = await pacote.manifest(spec, options);
    if (!/^https?:\/\//.test(resolved ?? '') || !expected) {
      const message = 'The registry gives no tarball with a hash for it.';
      throw new PackFailure('pack-integrity', message, 'Ask whoever runs the registry.');
    }
    const tarball = await download(spec, { ...options, resolved, integrity: expected }, context);
    const { integrity, ...read } = await readTarball(tarball, context.limits);
    const inside = parseManifest(read.files.find(({ path }) => path === 'package.json')?.content);
    if (inside.name !== name || inside.version !== version.replace(/\+.*/, '')) {
      const message = `The registry's tarball of version ${version} holds ${inside.name}@${inside.version}.`;
      throw new PackFailure('pack-integrity', message, 'Its author must publish it again.');
    }
    return { ...read, source: { kind: 'npm', integrity } };
  });
}

/** Only the file's name is kept of the address, which may be a private registry's or hold a token. */
export function fetchUrl(source: { url: string; integrity?: string }, context: FetchContext): Promise<Fetched> {
  return withRegistry(context, async (options) => {
    const tarball = await download(source.url, options, context);
    const { integrity, ...read } = await readTarball(tarball, context.limits, source.integrity);
    const location = /^[\w.+-]+\.(tgz|tar\.gz|tar)$/.exec(basename(new URL(source.url).pathname))?.[0];
    return { ...read, source: { kind: 'tarball', location, integrity } };
  });
}

async function withRegistry(
  context: FetchContext,
  use: (options: pacote.Options) => Promise<Fetched>,
): Promise<Fetched> {
  const { project, workspace } = context;
  const finished = new AbortController();
  const signal = AbortSignal.any([context.signal, finished.signal]);
  try {
    // A cache of its own, so that what is checked is what the registry serves today.
    const options = { ...(await readNpmOptions(project.root)), cache: workspace.createFolder('npm'), signal };
    signal.throwIfAborted();
    const aborted = new Promise<never>((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));
    return await Promise.race([use(options), aborted]);
  } catch (thrown) {
    throw thrown instanceof PackFailure ? thrown : explain(thrown);
  } finally {
    finished.abort();
  }
}

function download(spec: string, options: pacote.Options, { limits }: FetchContext): Promise<Buffer> {
  const collect = async (stream: AsyncIterable<Buffer>): Promise<Buffer> => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    for await (const chunk of stream) {
      bytes += chunk.length;
      if (bytes > limits.downloadBytes) throw refuseExcess(formatBytes(limits.downloadBytes));
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  };
  return pacote.tarball.stream(spec, collect, options);
}

function explain(thrown: unknown): PackFailure {
  const code = String(codeOf(thrown));
  const detail = messageOf(thrown);
  if (code === 'EINTEGRITY') return refuseIntegrity(detail);
  if (code === 'E404') {
    const next = 'Check the name, and the registry and token for its scope in .npmrc. Write a folder as ./name.';
    return new PackFailure('pack-not-found', 'The server does not have it.', next, detail);
  }
  if (code === 'ETARGET' || code === 'ENOVERSIONS') {
    return new PackFailure(
      'pack-not-found',
      'The registry has no such version.',
      'npm view lists its versions.',
      detail,
    );
  }
  if (code === 'EALLOWREMOTE') {
    return new PackFailure('pack-unauthorized', "npm's settings forbid URLs.", 'Set allow-remote=root in .npmrc.');
  }
  if (code === 'E401' || code === 'E403') {
    return new PackFailure(
      'pack-unauthorized',
      'The server refused access.',
      'Run npm login, or check .npmrc.',
      detail,
    );
  }
  const message = `It could not be fetched${/^[A-Z][A-Z0-9_]+$/.test(code) ? ` (${code})` : ''}.`;
  return new PackFailure('pack-unreachable', message, 'Check the connection and .npmrc, and sync again.', detail);
}
