import { relative, resolve } from 'node:path';
import { string } from '../../common/json.ts';
import { decodeText, isBinary } from '../../common/text.ts';
import { splitFrontMatter } from '../../document/front-matter.ts';
import type { Harness } from '../../schema/files.ts';
import type { Received } from '../../schema/trial.ts';
import { listSkills } from '../agent-files.ts';

/** What a host says that it put before the main agent. A key is absent until the host has said. */
export interface Given {
  /** A text without a path may hold several files, among the host's own words. A past session also tells when it came. */
  instructions?: { path?: string; text: string; atMs?: number }[];
  /** `listing` is the list as the model saw it. */
  skills?: { names: string[]; listing?: string };
}

/** Hosts cut long descriptions short. */
const DESCRIPTION_CHARS = 40;

/** Undefined if the host told nothing. */
export function findReceived(
  { instructions, skills }: Given,
  { sandbox, harness }: { sandbox: string; harness: Pick<Harness, 'files'> },
): Received | undefined {
  if (!instructions && !skills) return undefined;
  const named = (instructions ?? []).flatMap(({ path }) => (path ? relative(sandbox, resolve(sandbox, path)) : []));
  const unnamed = squeeze((instructions ?? []).map(({ path, text }) => (path ? '' : text)).join(''));
  const found = harness.files.filter(({ content }) => unnamed && !isBinary(content) && isHeld(content, unnamed));
  const listing = skills?.listing && squeeze(skills.listing);
  const listed = listSkills(harness).flatMap(({ names, data }) => {
    const name = names.findLast((one) => skills?.names.some((other) => other === one || other.endsWith(`:${one}`)));
    const start = squeeze(string(data?.description) ?? '').slice(0, DESCRIPTION_CHARS);
    return name ? { name, ...(listing && { description: start !== '' && listing.includes(start) }) } : [];
  });
  return {
    ...(instructions && { instructions: [...new Set([...named, ...found.map(({ path }) => path)])].sort() }),
    ...(skills && { skills: listed }),
  };
}

/** A later turn may be given more, such as the instructions of a folder that it read in. */
export function joinReceived(before?: Received, next?: Received): Received | undefined {
  if (!before || !next) return before ?? next;
  const paths = [...new Set([...(before.instructions ?? []), ...(next.instructions ?? [])])].sort();
  return { ...next, ...before, ...(next.instructions && { instructions: paths }) };
}

/** Hosts drop comments, expand imports and may cut the end off, so most of a file's text is enough. */
function isHeld(content: Buffer, squeezed: string): boolean {
  const { body } = splitFrontMatter(decodeText(content));
  const lines = body
    .replace(/<!--.*?-->/gs, '')
    .split('\n')
    .map(squeeze)
    .filter((line) => /^[^@]/.test(line));
  const held = lines.filter((line) => squeezed.includes(line));
  return held.join('').length * 2 > lines.join('').length;
}

export function squeeze(text: string): string {
  return text.replace(/\s+/g, '');
}
