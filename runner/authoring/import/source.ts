import { join } from 'node:path';
import type { z } from 'zod';
import type { checkSchema } from '../../checks/registry.ts';
import type { Diagnostic, Place } from '../../common/diagnostic.ts';
import { error, InputError } from '../../common/diagnostic.ts';
import { LIMITS } from '../../common/limits.ts';
import { unifyLineEnds } from '../../common/text.ts';
import { formatBytes } from '../../common/units.ts';
import { findRealPath, inspect } from '../../disk/disk.ts';
import { decodeTyped, readBoundedFile } from '../../document/read-file.ts';
import { joinPath } from '../../harness/plugins/find.ts';
import { findMatches, isLeftover } from '../../project/walk.ts';
import type { Task } from '../../schema/scenario.ts';

export type CheckInput = z.input<typeof checkSchema>;

export interface Case {
  name: string;
  description?: string;
  tags?: string[];
  /** The files of its fixture, by path. */
  files?: Map<string, Buffer>;
  prompt: string;
  checks?: CheckInput[];
}

/** A scenario's file, before it has a place in the project. It has either `cases` or a `task.prompt`. */
export interface Draft extends Omit<Case, 'prompt'> {
  task?: Partial<Omit<Task, 'fixture'>>;
  budget?: { timeoutMs?: number };
  cases?: Case[];
  /** What lies beside the file, by the end of its path, such as `.hidden/check.mjs`. */
  companions?: Record<string, string | Buffer>;
}

export interface ImportOptions {
  /** Let each trial run the scaffold script of its case. */
  scaffold?: boolean;
  /** The npm scripts that must pass after an agent-eval case. */
  script?: string[];
}

/** One file or case folder of another tool, and what came of it. */
export class Source {
  /** Absolute. */
  readonly path: string;
  format: 'skill-creator' | 'triggers' | 'plugin-eval' | 'agent-eval' | 'harbor' | 'other';
  readonly drafts: Draft[] = [];
  /** Each thing that was dropped or changed. */
  readonly notes = new Set<string>();
  /** Each case, or the whole, that gave no scenario. */
  readonly refusals: Diagnostic[] = [];
  /** How many cases it holds. Each is converted, refused or skipped. */
  cases = 1;
  /** Why the whole was passed over, though it looks like cases. */
  skipped?: string;
  /** Of the files that were read for its fixtures. */
  bytes = 0;

  constructor(path: string, format: Source['format']) {
    this.path = path;
    this.format = format;
  }

  refuse(message: string, next: string, at: Place = { file: this.path }): void {
    this.refusals.push(error('not-imported', message, { at, next }));
  }

  /** Leaves out the other cases, and each draft that then has none. */
  keepCases(isKept: (item: Case) => boolean): void {
    for (const draft of this.drafts.splice(0)) {
      const cases = draft.cases?.filter(isKept);
      if (cases?.length !== 0) this.drafts.push({ ...draft, cases });
    }
  }

  /** A file, or all below a folder, by its path from `root`. Links that leave `root` are not followed. */
  readTree(root: string, path: string, skip: (path: string) => boolean): Map<string, Buffer> {
    const measure = (item: string) => inspect(findRealPath(join(root, item)) ?? '');
    const matches = findMatches(root, measure(path)?.isDirectory() ? joinPath(path, '**') : path, {
      follow: true,
      skip,
    });
    const files = matches.filter((match) => match.kind === 'file' && !skip(match.path) && !isLeftover(match.path));
    for (const file of files) this.bytes += measure(file.path)?.size ?? 0;
    if (this.bytes > LIMITS.importedBytes) {
      const message = `Its files are over the limit of ${formatBytes(LIMITS.importedBytes)}.`;
      const details = { at: { file: this.path }, next: 'Remove the files that its cases do not need.' };
      throw new InputError(error('not-imported', message, details));
    }
    return new Map(
      files.map((file) => [file.path, readBoundedFile(join(root, file.path), LIMITS.harnessBytes, 'not-imported')]),
    );
  }

  /** Names the keys that are neither `known` nor empty. */
  noteOtherKeys(fields: object, known: readonly string[]): void {
    for (const [key, value] of Object.entries(fields)) {
      if (!known.includes(key) && value !== null && String(value) !== '')
        this.notes.add(`The key "${key}" is dropped.`);
    }
  }
}

/** Marks a scenario that lost something that its original asserted, and so is easier. */
export const PARTIAL = 'partial';

/** Marks a scenario whose original seems to call the tools of an MCP server. */
export const NEEDS_MCP = 'needs-mcp';

export function countScenarios({ cases }: Draft): number {
  return cases?.length ?? 1;
}

export function readText(file: string): string {
  return unifyLineEnds(decodeTyped(readBoundedFile(file, LIMITS.documentBytes, 'not-imported'), file));
}
