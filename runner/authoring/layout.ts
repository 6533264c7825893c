import { dirname, join, posix, relative } from 'node:path';
import { listAncestors } from '../atlante/sources/packages.ts';
import type { Diagnostic } from '../common/diagnostic.ts';
import { error, InputError, warning } from '../common/diagnostic.ts';
import { isGlob, matchesGlob } from '../common/glob.ts';
import { findPathFault, normalizePath } from '../common/safe-path.ts';
import { findLink, inspect, listPrefixes } from '../disk/disk.ts';
import { changeFiles } from '../disk/draft.ts';
import { findText, locate } from '../document/json-node.ts';
import type { Project } from '../project/types.ts';

/** Where a project's new scenarios and fixtures go. Paths are from its root. */
export class Layout {
  /** The folder of `scenarios/` and `fixtures/`. */
  readonly home: string;
  /** The glob of a project that has none. */
  readonly usualGlob: string;
  readonly #project: Project;

  constructor(project: Project) {
    this.#project = project;
    const home = ['eval', 'evals', 'trials'].find(
      (name) => this.isUsable(`${name}/scenarios`) && this.isUsable(`${name}/fixtures`),
    );
    if (!home) {
      const next = 'Move one of them away.';
      throw new InputError(error('init-blocked', 'None of eval/, evals/ and trials/ can hold a scenario.', { next }));
    }
    this.home = home;
    this.usualGlob = `${home}/scenarios/*.eval.json*`;
  }

  /** Whether it is a plain folder, or could be made as one. */
  isUsable(folder: string): boolean {
    const { root } = this.#project;
    return (
      !findLink(root, folder) &&
      !listPrefixes(folder).some((path) => inspect(join(root, path))?.isDirectory() === false)
    );
  }

  /** A path that the project's glob matches, if there is a plain one. `stem` is for its `.samples` and `.hidden`. */
  placeScenario(name: string): { file: string; stem: string; isSelected: boolean } {
    const typed = findText(this.#project.settings, ['eval', 'scenarios']) ?? this.usualGlob;
    const glob = findPathFault(typed) ? '' : normalizePath(typed);
    const segments = glob.split('/');
    const folder = segments.slice(0, Math.max(0, segments.findIndex(isGlob))).join('/');
    const matched = ['eval/scenarios', folder]
      .flatMap((place) => ['json', 'jsonc'].map((extension) => posix.join(place, `${name}.eval.${extension}`)))
      .find((path) => matchesGlob(glob, path) && this.isUsable(posix.dirname(path)));
    const file = matched ?? `${this.home}/scenarios/${name}.eval.json`;
    return { file, stem: file.replace(/\.eval\.jsonc?$/, ''), isSelected: matched !== undefined };
  }

  /** The text of a scenario's file. */
  formatScenario(file: string, document: object): string {
    return `${JSON.stringify({ $schema: this.pointToSchema(file, 'scenario.json'), version: '0.1', ...document }, null, 2)}\n`;
  }

  /** Only a path through the project's own node_modules holds on every machine. */
  pointToSchema(file: string, name: string): string | undefined {
    const from = dirname(join(this.#project.root, file));
    const installed = listAncestors(from)
      .map((folder) => join(folder, 'node_modules/trialbook/public/schema', name))
      .find((path) => inspect(path));
    return installed && relative(from, installed).replace(/^(?!\.\.\/)/, './');
  }

  /** For a project whose configuration is already written. */
  checkSelected(name: string, code = 'scenario-not-selected'): Diagnostic[] {
    const { settings } = this.#project;
    const { file, isSelected } = this.placeScenario(name);
    if (isSelected && findText(settings, ['eval', 'scenarios']) !== undefined) return [];
    const details = {
      at: locate(settings, ['eval', 'scenarios']),
      next: `To run it, set eval.scenarios to "${this.usualGlob}".`,
    };
    return [warning(code, `The configuration was kept, and it does not select ${file}.`, details)];
  }
}

/** Any text as part of a scenario's name, cut at a word. It is empty if the text has no Latin letter or digit. */
export function toSlug(text: string, length = 40): string {
  const words =
    text
      .normalize('NFKD')
      .replace(/\p{M}/gu, '')
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? [];
  const slug = words.join('-');
  return slug.length <= length ? slug : slug.slice(0, length + 1).replace(/-[^-]*$|.$/, '');
}

/** Writes all of the files below `root`, or none. Without `replaces`, a file that is there is an error. */
export function writeFiles(root: string, files: Iterable<[string, string | Buffer]>, replaces = false): void {
  const changes = [...files].map(([path, content]) => ({
    path,
    content,
    mode: content.indexOf('#!') === 0 ? 0o755 : 0o644,
  }));
  const taken = !replaces && changes.find(({ path }) => inspect(join(root, path)));
  if (taken) {
    const details = { at: { file: join(root, taken.path) }, next: 'Move it away, and try again.' };
    throw new InputError(error('file-in-the-way', `${taken.path} already exists.`, details));
  }
  if (changes.length > 0) changeFiles(root, changes);
}
