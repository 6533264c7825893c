import { join, posix, relative } from 'node:path';
import { readManifest } from '../atlante/build/manifest.ts';
import { collectErrors } from '../common/collect-errors.ts';
import { type Diagnostic, error, InputError, type Place, warning } from '../common/diagnostic.ts';
import { isGlob, matchesGlob } from '../common/glob.ts';
import { LIMITS } from '../common/limits.ts';
import { isWithin, normalizePath } from '../common/safe-path.ts';
import { decodeText, detectEncoding } from '../common/text.ts';
import { findRealPath, inspect, listPrefixes } from '../disk/disk.ts';
import { findText } from '../document/json-node.ts';
import { readBoundedFile } from '../document/read-file.ts';
import { createExecutableTest } from '../git/executable-bits.ts';
import { createIgnoreTest, followPath, type IgnoreTest } from '../git/ignored.ts';
import { createAnswerTest, createChecksFileTest, createCompanionTest, createScenarioTest } from '../project/answers.ts';
import type { Project } from '../project/types.ts';
import { findMatches, type Match, SITE_MANIFEST } from '../project/walk.ts';
import type { FileContent } from '../schema/files.ts';
import { findEvalsFolder, findExclusion } from './paths.ts';

const CLUTTER = /(^|\/)(\.DS_Store|Thumbs\.db|__pycache__|\.trialbook|\.atlante)$/;

/** What makes a folder a skill or a plugin. */
const MARKS = ['SKILL.md', '.claude-plugin/plugin.json'];

/** What the collectors of one harness share. */
export interface Reading {
  isIgnored: IgnoreTest;
  /** Gets the real path of each file that is read. */
  reads?: Set<string>;
  /** Only the files are wanted. The fingerprint of their sources takes a search of the project for every host. */
  skipsSources?: boolean;
}

/** Atlante's built files are ignored only because anyone can build them again. */
export function openReading({ root, sources }: Project): Reading {
  const outputs = sources?.hosts.flatMap((host) => collectErrors([], () => readManifest(root, host, '')) ?? []);
  const built = new Set(outputs?.map(({ path }) => path));
  const isIgnored = createIgnoreTest(root);
  return { isIgnored: (path) => !built.has(path) && isIgnored(path) };
}

/** Gathers the hand-written files of a harness. A link that stays in the project gives a copy of its target. */
export class Collector {
  readonly root: string;
  readonly files = new Map<string, FileContent>();
  readonly diagnostics: Diagnostic[] = [];
  readonly leftOut: string[] = [];
  /** The paths that `leftOut` already gives a reason for. */
  readonly excluded = new Set<string>();
  /** The ignored files that were read, and the ignored links that led to any file. No commit has them. */
  readonly ignored = new Set<string>();
  readonly #project: Project;
  readonly #reading: Reading;
  readonly #isCompanion: (path: string) => boolean;
  readonly #holdsAnswers: (path: string) => boolean;
  readonly #holdsChecks: (path: string) => boolean;
  readonly #isExecutable: (path: string) => boolean;
  readonly #listings = new Map();
  #bytes = 0;

  constructor(project: Project, reading: Reading) {
    this.root = project.root;
    this.#project = project;
    this.#reading = reading;
    this.#isCompanion = createCompanionTest(project.root, createScenarioTest(project));
    this.#holdsAnswers = createAnswerTest(project.root, createScenarioTest(project));
    this.#holdsChecks = createChecksFileTest(project);
    this.#isExecutable = createExecutableTest(project.root);
  }

  /** A pattern without wildcards names a file or a whole folder. */
  find(pattern: string, skipAlso: (path: string) => boolean = () => false): Match[] {
    const skip = (path: string): boolean =>
      this.#isCompanion(path) ||
      CLUTTER.test(path) ||
      join(this.root, path) === this.#project.content ||
      skipAlso(path);
    const isFolder = !isGlob(pattern) && inspect(findRealPath(join(this.root, pattern)) ?? '')?.isDirectory();
    const matches = findMatches(this.root, isFolder ? `${pattern}/**` : pattern, {
      follow: true,
      skip,
      listings: this.#listings,
    });
    return matches.filter(({ path }) => !CLUTTER.test(path));
  }

  /** Returns the files that were not there yet. `entry` is the one of `harness.files` that matched them. */
  add(matches: Match[], entry?: { pattern: string; at: Place }): FileContent[] {
    const namesEvals = entry?.pattern.split('/').includes('evals');
    const isSkill = (folder: string): boolean => !namesEvals && this.isSkill(folder);
    return matches.flatMap((match) => {
      if (this.files.has(match.path) || this.isExcluded(match.path)) return [];
      const evals = findEvalsFolder(match.path, isSkill);
      if (evals) this.leaveOut(match.path, `${evals}/: a skill's evals contain the expected answers`);
      const file = evals || this.isUnshipped(match.path) ? undefined : this.take(match, entry?.at);
      if (file) this.files.set(file.path, file);
      return file ?? [];
    });
  }

  /** Reads a file without adding it, unless it is excluded. */
  take(match: Match, at?: Place): FileContent | undefined {
    return this.isExcluded(match.path) ? undefined : collectErrors(this.diagnostics, () => this.#read(match, at));
  }

  read(path: string): Buffer | undefined {
    return this.find(path).flatMap((match) => (match.path === path && this.take(match)) || [])[0]?.content;
  }

  /** Whether a path is one of the project's scenarios, files of checks, runs or built sites, or holds its answers. */
  isEvidence(path: string): boolean {
    const { content, settings } = this.#project;
    const glob = normalizePath(findText(settings, ['eval', 'scenarios']) ?? '');
    const report = normalizePath(findText(settings, ['eval', 'report']) ?? '');
    const whole = join(this.root, path);
    return (
      this.#holdsAnswers(path) ||
      path === report ||
      path.endsWith('.evidence') ||
      whole === content ||
      matchesGlob(glob, path) ||
      this.#holdsChecks(path) ||
      inspect(join(whole, SITE_MANIFEST)) !== undefined
    );
  }

  /**
   * Whether git would not ship a path with the plugin or skill that holds it, which is then noted. One that is ignored
   * as a whole is the user's own, and keeps all its files.
   */
  isUnshipped(path: string, owner?: string): boolean {
    if (!this.#isIgnored(path)) return false;
    const listMarks = (folder: string): string[] =>
      MARKS.map((mark) => posix.join(folder, mark)).filter((mark) => inspect(join(this.root, mark)));
    const folder = owner ?? listPrefixes(path).find((prefix) => listMarks(prefix).length > 0);
    if (folder === undefined || this.#isNamed(path)) return false;
    if ([folder, ...listMarks(folder)].some((whole) => whole !== '' && this.#isIgnored(whole))) return false;
    const top = listPrefixes(path).find((prefix) => this.#isIgnored(prefix) && !this.#isNamed(prefix));
    this.excluded.add(path);
    this.leftOut.push(`${top}: git ignores it, and harness.files does not name it`);
    return true;
  }

  isSkill(folder: string): boolean {
    return inspect(join(this.root, folder, 'SKILL.md')) !== undefined;
  }

  /** Whether `harness.exclude` covers a path, which is then noted. */
  isExcluded(path: string): boolean {
    const pattern = findExclusion(this.#project, path);
    if (pattern !== undefined) this.leaveOut(path, `${pattern}: harness.exclude names it`);
    return pattern !== undefined;
  }

  leaveOut(path: string, line: string): void {
    this.files.delete(path);
    this.excluded.add(path);
    this.leftOut.push(line);
  }

  #read({ path, kind }: Match, place?: Place): FileContent | undefined {
    const file = join(this.root, path);
    const at = place ?? { file };
    if (this.#bytes > LIMITS.harnessBytes) return undefined;
    if (kind !== 'file') {
      const fault = kind === 'escape' ? 'is a link that leaves the project' : 'is a broken link or not a regular file';
      const next = 'Replace it with a regular file, or leave it out of harness.files.';
      throw new InputError(error('unsafe-path', `${path} ${fault}.`, { at, next }));
    }
    const real = findRealPath(file) ?? file;
    this.#reading.reads?.add(real);
    let content = readBoundedFile(file, LIMITS.harnessBytes, 'invalid-harness-file', { at });
    this.#bytes += content.length;
    if (this.#bytes > LIMITS.harnessBytes) {
      const message = `With ${path}, the harness is over the limit of ${LIMITS.harnessBytes / 2 ** 20} MiB.`;
      throw new InputError(error('invalid-harness-file', message, { at, next: 'List fewer files in harness.files.' }));
    }
    if (path.endsWith('.md') && detectEncoding(content) !== 'utf-8') {
      content = Buffer.from(decodeText(content));
      const message = `${path} is UTF-16. Trials get it as UTF-8, but outside them a host may not read it.`;
      this.diagnostics.push(warning('harness-file-encoding', message, { at: { file }, next: 'Save it as UTF-8.' }));
    }
    const executable = ((inspect(real)?.mode ?? 0) & 0o100) !== 0 && this.#isExecutable(path);
    const target = relative(this.root, real);
    const links =
      real === file
        ? []
        : listPrefixes(path).map((step) =>
            posix.join(followPath(this.root, posix.dirname(step)), posix.basename(step)),
          );
    for (const step of [...links.filter((link) => inspect(join(this.root, link))?.isSymbolicLink()), target]) {
      if (this.#reading.isIgnored(step)) this.ignored.add(step);
    }
    return {
      path,
      content,
      executable,
      ...(real !== file && { linksTo: target }),
      ...(this.ignored.has(target) && { private: true }),
    };
  }

  #isIgnored(path: string): boolean {
    return this.#reading.isIgnored(followPath(this.root, path));
  }

  /** An entry names a file by its path or a glob of its name, or an ignored folder that holds it. */
  #isNamed(path: string): boolean {
    return (this.#project.harnessFiles ?? []).some(({ pattern }) => {
      const place = pattern.replace(/(\/\*+)+$/, '');
      if (isGlob(place)) return place === pattern && !/^\*+$/.test(place) && matchesGlob(pattern, path);
      return isWithin(path, place) || (isWithin(place, path) && this.#isIgnored(place));
    });
  }
}
