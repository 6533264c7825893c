import { basename } from 'node:path';
import type { APIContext, GetStaticPathsResult } from 'astro';
import { isShared, type PackFile } from '../../../../../runner/schema/packs/snapshot.ts';
import { readPackFile } from '../../../../../runner/store/packs.ts';
import { getPacks, openSnapshot } from '../../../../packs/packs.ts';

export async function getStaticPaths(): Promise<GetStaticPathsResult> {
  const versions = (await getPacks()).packs.flatMap((pack) => pack.versions);
  return versions.flatMap((version) => {
    // Files of one name and content are stored once.
    const distinct = new Map(
      openSnapshot(version).snapshot.files.flatMap((file) => (isShared(file) ? [] : [[basename(file.file), file]])),
    );
    return [...distinct].map(([name, file]) => ({
      params: { root: version.root.slice('packs/'.length, -1), file: name },
      props: { folder: version.folder, file },
      cacheKey: version.stamp,
    }));
  });
}

export function GET({ props }: APIContext<{ folder: string; file: PackFile }>): Response {
  const headers = { 'content-type': 'text/plain; charset=utf-8', 'x-content-type-options': 'nosniff' };
  return new Response(new Uint8Array(readPackFile(props.folder, props.file) ?? []), { headers });
}
