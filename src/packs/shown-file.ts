import { decodeText, isBinary } from '../../runner/common/text.ts';
import type { PackFile } from '../../runner/schema/pack.ts';
import { readPackFile } from '../../runner/store/packs.ts';
import { href } from '../data/links.ts';
import { cutText, type ShownFile } from '../data/shown-files.ts';
import type { SiteVersion } from './packs.ts';
import { rawRoute } from './routes.ts';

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
    download: content && href(rawRoute(version, file)),
  };
}
