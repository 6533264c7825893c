import { decodeText, isBinary } from '../../runner/common/text.ts';
import type { PackFile } from '../../runner/schema/pack.ts';
import { readPackFile } from '../../runner/store/packs.ts';
import { href } from '../data/links.ts';
import { cutText, type ShownFile } from '../data/trial/shown-files.ts';
import { openSnapshot, type SiteVersion } from './packs.ts';
import { fileRoute, rawRoute } from './routes.ts';

export function showPackFile(version: SiteVersion, file: PackFile, id: string): ShownFile {
  const content = readPackFile(version.folder, file);
  const text = content && !isBinary(content) ? decodeText(content) : undefined;
  return {
    id,
    path: file.path,
    bytes: file.bytes,
    role: file.executable ? 'executable' : undefined,
    text,
    shown: text && cutText(text),
    pages(address) {
      const { origin, pathname } = URL.parse(address, `https://pack.invalid/${file.path}`) ?? {};
      const target = openSnapshot(version).snapshot.files.find(({ path }) => encodeURI(`/${path}`) === pathname);
      return target && target.path !== file.path && origin === 'https://pack.invalid'
        ? href(fileRoute(version, target.path))
        : undefined;
    },
    download: content && href(rawRoute(version, file)),
  };
}
