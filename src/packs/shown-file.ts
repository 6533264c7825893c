import { unescape as decodePath } from 'node:querystring';
import { decodeText, isBinary } from '../../runner/common/text.ts';
import { isShared, type PackFile } from '../../runner/schema/packs/snapshot.ts';
import { readPackFile } from '../../runner/store/packs.ts';
import { href } from '../data/links.ts';
import { cutText, type ShownFile } from '../data/trial/shown-files.ts';
import { openSnapshot, type SiteVersion } from './packs.ts';
import { fileRoute, findFile, rawRoute } from './routes.ts';

const SHORT_CHARS = 40_000;

export function showPackFile(version: SiteVersion, file: PackFile, id: string): ShownFile {
  const content = readPackFile(version.folder, file);
  const text = content && !isBinary(content) ? decodeText(content) : undefined;
  // A plugin's page shows a prompt as the model gets it. There may be thousands, so each has one view, and less room.
  const isShort = isShared(file);
  const only = file.path === openSnapshot(version).snapshot.readme ? 'rendered' : 'source';
  return {
    id,
    only: isShort ? only : undefined,
    path: file.path,
    bytes: file.bytes,
    role: file.executable ? 'executable' : undefined,
    text,
    shown: text && cutText(text, isShort ? SHORT_CHARS : undefined),
    pages(address) {
      const { origin, pathname } = URL.parse(address, `https://pack.invalid/${file.path}`) ?? {};
      const target = findFile(version, decodePath(pathname?.slice(1) ?? ''));
      return target && target.path !== file.path && origin === 'https://pack.invalid'
        ? href(fileRoute(version, target.path))
        : undefined;
    },
    download: content && href(rawRoute(version, file)),
  };
}
