import { join, posix } from 'node:path';
import { type Diagnostic, error } from '../common/diagnostic.ts';
import { isGlob } from '../common/glob.ts';
import { findPathFault } from '../common/safe-path.ts';
import { decodeText, isBinary } from '../common/text.ts';
import { inspect } from '../disk/disk.ts';
import type { Project, Scenario } from '../project/types.ts';
import type { FileContent } from '../schema/files.ts';
import type { Collector } from './collector.ts';
import { findExclusion, isHarnessPath } from './paths.ts';

/** As far as Claude Code follows imports. */
const MAX_HOPS = 5;

/** Any other import, such as package.json, shows the project to the agent and is no instruction. */
const PROSE =
  /(\.(md[cx]?|markdown|rst)|(?<!(requirements|constraints)[^/]*|CMakeLists)\.txt|(^|\/)(README|\.?\w*rules))$/i;

/** Adds what instruction files import with `@path`, and what that imports in turn. */
export function addImports(collector: Collector, files: FileContent[], hops = MAX_HOPS): void {
  for (const { path, content } of hops > 0 ? files : []) {
    for (const written of isBinary(content) ? [] : listImports(decodeText(content))) {
      const target = posix.join(posix.dirname(path), written);
      if (/^(~\/|\/)/.test(written) || target.startsWith('../') || target.split('/').includes('node_modules')) {
        collector.leftOut.push(`${written}, which ${path} imports: it is not one of the project's own files`);
      } else if (!findPathFault(target) && !isGlob(target)) {
        // The full stop of a sentence may follow the path, and an @ may just start someone's name.
        const candidates = [target, target.replace(/[.,;:!)]+$/, '')];
        const matches = candidates.flatMap((name) => collector.find(name, () => true).filter((m) => m.path === name));
        const added = collector.add(matches.slice(0, 1));
        for (const file of added) if (!PROSE.test(file.path)) file.yields = true;
        addImports(collector, added, hops - 1);
      }
    }
  }
}

/** An import in a code block or a code span is only an example. */
function listImports(text: string): string[] {
  let fence: string | undefined;
  const prose = text.split('\n').filter((line) => {
    const mark = /^\s*(`{3,}|~{3,})/.exec(line)?.[1];
    const wasOpen = fence !== undefined;
    if (mark && (fence === undefined || mark.startsWith(fence))) fence = wasOpen ? undefined : mark;
    return !wasOpen && !mark;
  });
  const found = prose.flatMap((line) => [...line.replace(/`[^`]*`/g, '').matchAll(/(?:^|[\s(*])@((?:\\ |[^\s#*])+)/g)]);
  return [...new Set(found.map(([, path = '']) => path.replaceAll('\\ ', ' ')))];
}

/** Refuses an import of a file that the harness lacks and a commit still has, since trials would read the old one. */
export function checkLostImports(
  project: Project,
  scenarios: Scenario[],
  harness: readonly FileContent[],
  host: string,
): Diagnostic[] {
  const pinned = scenarios.filter(({ task }) => typeof task.fixture === 'object');
  return (pinned.length > 0 ? harness : [])
    .filter(({ path, content }) => path.endsWith('.md') && !path.includes('/skills/') && content.includes('@'))
    .flatMap(({ path, source = path, content }) =>
      listImports(decodeText(content)).flatMap((written) => {
        const target = posix.join(posix.dirname(path), written).replace(/[.,;:!)]+$/, '');
        const isGone = !inspect(join(project.root, target));
        const isLost = isGone || (PROSE.test(target) && findExclusion(project, target));
        const old = isLost && pinned.find(({ fixtureFiles }) => fixtureFiles.includes(target));
        if (!old || isHarnessPath(project, host, target)) return [];
        const message = `${source} imports ${target}, which is ${isGone ? 'gone' : 'excluded'}, so trials of ${old.name} would read the copy in its commit.`;
        return error('import-not-found', message, {
          at: { file: join(project.root, source) },
          next: isGone
            ? 'Remove the import, or correct its path.'
            : `Take it out of harness.exclude. To test without it, use --arm without=${target}.`,
        });
      }),
    );
}
