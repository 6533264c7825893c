import { callInThread } from './thread.ts';

export interface Request {
  /** A registry's package or a web address, and nothing else: for a folder or a repository pacote runs `prepare`. */
  spec: string;
  isPackage: boolean;
  root: string;
  /** An empty folder, so that what is checked is what the server gives today. */
  cache: string;
  maxBytes: number;
}

export interface Download {
  tarball: Uint8Array;
  version?: string;
}

/** Downloads a tarball with the user's npm settings. A package's is checked against the registry's hash. */
export function download(request: Request, signal: AbortSignal): Promise<Download> {
  return callInThread(new URL('./download.ts', import.meta.url), askPacote, request, signal);
}

/** @public The thread calls it by name. */
export async function askPacote({ spec, isPackage, root, cache, maxBytes }: Request): Promise<Download> {
  const { default: pacote } = await import('pacote');
  const { readNpmOptions } = await import('./npm-config.ts');
  const options = { ...(await readNpmOptions(root)), cache };
  const collect = async (stream: AsyncIterable<Buffer>): Promise<Buffer> => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    for await (const chunk of stream) {
      bytes += chunk.length;
      if (bytes > maxBytes) refuse('ETOOLARGE');
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  };
  if (!isPackage) return { tarball: await pacote.tarball.stream(spec, collect, options) };
  const { version, _resolved: resolved, _integrity: integrity } = await pacote.manifest(spec, options);
  if (!/^https?:\/\//.test(resolved ?? '') || !integrity) refuse('ENOHASH');
  return { tarball: await pacote.tarball.stream(spec, collect, { ...options, resolved, integrity }), version };
}

/** An error keeps its code on the way out of a thread, and loses its class. */
function refuse(code: string): never {
  throw Object.assign(new Error(code), { code });
}
