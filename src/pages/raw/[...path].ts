import { readFileSync } from 'node:fs';
import type { APIContext, GetStaticPathsResult } from 'astro';
import { listDownloads } from '../../data/downloads.ts';
import { cacheKeyOf, openRun, type RunSource } from '../../data/run-source.ts';
import { listRunSources } from '../../data/sources.ts';

type Props = { source: RunSource } | { file: string };

/** The development server sends each file. A build only lists them, for runner/site/build.ts to copy. */
export async function getStaticPaths(): Promise<GetStaticPathsResult> {
  const sources = await listRunSources();
  if (import.meta.env.DEV) {
    const downloads = sources.flatMap((source) => [...listDownloads(openRun(source))]);
    return downloads.map(([route, file]) => ({ params: { path: route.slice('raw/'.length) }, props: { file } }));
  }
  return sources.map((source) => ({
    params: { path: `${source.root}downloads.build.json` },
    props: { source },
    cacheKey: cacheKeyOf(source),
  }));
}

export function GET({ props }: APIContext<Props>): Response {
  if ('file' in props) {
    const headers = { 'content-type': 'text/plain; charset=utf-8', 'x-content-type-options': 'nosniff' };
    return new Response(readFileSync(props.file), { headers });
  }
  const { stamp } = props.source;
  return Response.json([...listDownloads(openRun(props.source))].map(([route, source]) => [route, { source, stamp }]));
}
