import { isUtf8 } from 'node:buffer';
import { join } from 'node:path';
import { type Diagnostic, warning } from '../common/diagnostic.ts';
import { decodeText } from '../common/text.ts';
import { findFrontMatterTypo } from '../document/front-matter.ts';
import type { FileContent } from '../schema/files.ts';

const HAS_FRONT_MATTER = /(^|\/)(SKILL|agents?\/[^/]+)\.md$/;

/** Warns of Markdown that a host will not read as its author sees it. Trials get it as it is, as the host would. */
export function checkReadable(root: string, files: FileContent[]): Diagnostic[] {
  return files.flatMap(({ path, content, source = path }) => {
    if (!path.endsWith('.md')) return [];
    const at = { file: join(root, source) };
    if (content.includes(0) || !isUtf8(content)) {
      const [fault, next] = content.includes(0)
        ? [
            'contains a NUL character, so a host may take it for a binary file',
            'Remove it, and save the file as UTF-8.',
          ]
        : ['is not UTF-8, so its accents reach the agent garbled', 'Save it as UTF-8.'];
      return warning('harness-file-encoding', `${source} ${fault}.`, { at, next });
    }
    const typo = HAS_FRONT_MATTER.test(path) && findFrontMatterTypo(decodeText(content));
    if (!typo) return [];
    const message = `A host may not read the front matter of ${source}: ${typo.message}.`;
    return warning('front-matter-unreadable', message, { at, next: typo.next });
  });
}
