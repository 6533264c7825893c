import type { APIContext, GetStaticPathsResult } from 'astro';
import { getPacks } from '../../../packs/packs.ts';
import { describePackBadge } from '../../../packs/words.ts';
import { type Badge, renderBadge } from '../../../render/badge.ts';

export async function getStaticPaths(): Promise<GetStaticPathsResult> {
  const { packs } = await getPacks();
  return packs.map(({ name, current }) => ({ params: { root: name }, props: { badge: describePackBadge(current) } }));
}

export function GET({ props }: APIContext<{ badge: Badge }>): Response {
  return renderBadge(props.badge);
}
