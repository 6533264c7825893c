import { readFileSync } from 'node:fs';
import type { APIContext, GetStaticPathsResult } from 'astro';
import { listAllDownloads } from '../../data/downloads.ts';

/** The development server sends each file. A build copies them instead. */
export async function getStaticPaths(): Promise<GetStaticPathsResult> {
  const downloads = import.meta.env.DEV ? await listAllDownloads() : [];
  return downloads.map(({ path, source }) => ({ params: { path: path.slice('raw/'.length) }, props: { source } }));
}

export function GET({ props }: APIContext<{ source: string }>): Response {
  const headers = { 'content-type': 'text/plain; charset=utf-8', 'x-content-type-options': 'nosniff' };
  return new Response(readFileSync(props.source), { headers });
}
