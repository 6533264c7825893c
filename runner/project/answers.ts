import { join, posix } from 'node:path';
import { collectErrors } from '../common/collect-errors.ts';
import { matchesGlob } from '../common/glob.ts';
import { normalizePath } from '../common/safe-path.ts';
import { listFolder, listPrefixes } from '../disk/disk.ts';
import { readDocument } from '../document/document.ts';
import { findNode, findText, itemsOf } from '../document/json-node.ts';
import { scenarioNameSchema } from '../schema/scenario.ts';
import type { Project } from './types.ts';
import { isAnswerFolder } from './walk.ts';

type PathTest = (path: string) => boolean;

const DOCUMENT = /[^/]\.eval\.jsonc?$/;

/** What Trialbook and Atlante keep in a project, and a run's folder wherever `--out` put it. */
const KEPT = /(^|\/)(\.trialbook|\.atlante|\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-[0-9a-f]{4})(\/|$)/;

/** Whether a path from `root` is a stored run, a `.eval.json` or lies in the samples or hidden files of a scenario. */
export function createAnswerTest(root: string, isScenario: PathTest, past: readonly string[] = []): PathTest {
  const isOwned = createCompanionTest(root, isScenario, past);
  return (path) =>
    DOCUMENT.test(path) || KEPT.test(path) || (/\.(samples|hidden)/.test(path) && listPrefixes(path).some(isOwned));
}

/**
 * Whether a folder is the `.samples` or `.hidden` of a scenario beside it, as `org.shop.samples` is not. `past` is the
 * paths of a commit, whose scenarios may since have been moved or renamed.
 */
export function createCompanionTest(root: string, isScenario: PathTest, past: readonly string[] = []): PathTest {
  const isDocument = (path: string): boolean => /\.jsonc?$/.test(path) && (DOCUMENT.test(path) || isScenario(path));
  const earlier = Map.groupBy(past.filter(isDocument), (path) => posix.dirname(path));
  const decide = (folder: string): boolean => {
    const [parent, base] = [posix.dirname(folder), posix.parse(folder).name];
    const today = listFolder(join(root, parent)).map(({ name }) => posix.join(parent, name));
    const documents = [...today.filter(isDocument), ...(earlier.get(parent) ?? [])];
    if (documents.some((path) => stemOf(path) === base)) return true;
    // A folder that is no longer there may have gone with its scenario's name.
    if (!today.includes(folder)) return documents.length > 0 && scenarioNameSchema.safeParse(base).success;
    return documents.some((path) => {
      const name = findText(
        collectErrors([], () => readDocument(join(root, path))),
        ['name'],
      );
      return `${base}-`.startsWith(`${name ?? stemOf(path)}-`);
    });
  };
  const decided = new Map<string, boolean>();
  return (folder) => {
    if (!isAnswerFolder(folder)) return false;
    if (!decided.has(folder)) decided.set(folder, decide(folder));
    return decided.get(folder) as boolean;
  };
}

/** Whether `eval.scenarios` matches a path. */
export function createScenarioTest({ settings }: Project): PathTest {
  const glob = normalizePath(findText(settings, ['eval', 'scenarios']) ?? '');
  return (path) => matchesGlob(glob, path);
}

/** Whether a glob of `eval.checks` matches a path. */
export function createChecksFileTest({ settings }: Pick<Project, 'settings'>): PathTest {
  const globs = itemsOf(findNode(settings, ['eval', 'checks'])).flatMap(({ value }) =>
    typeof value === 'string' ? normalizePath(value) : [],
  );
  return (path) => globs.some((glob) => matchesGlob(glob, path));
}

/** A scenario's file name without its ending. */
export function stemOf(file: string): string {
  return posix.basename(file).replace(/(\.eval)?\.jsonc?$/, '');
}
