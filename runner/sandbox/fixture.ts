import { chmodSync, mkdirSync, readFileSync, readlinkSync, symlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { error, InputError } from '../common/diagnostic.ts';
import { compareText } from '../common/text.ts';
import { createExecutableTest } from '../git/executable-bits.ts';
import type { FileContent } from '../schema/files.ts';
import { copyToNew } from './copy.ts';
import { fingerprintTree, type Scan, scanFolder } from './scan.ts';

/** The files that a trial starts with, before the harness and setup. */
export interface Fixture extends Scan {
  folder: string;
  fingerprint: string;
  /** Ignore patterns that reach the fixture from the folders above it in its repository, as seen from its root. */
  outerRules?: string[];
  /** The files that the project's git ignores. */
  private?: ReadonlySet<string>;
}

export const NO_FIXTURE: Fixture = {
  folder: '',
  tree: new Map(),
  emptyFolders: [],
  fingerprint: fingerprintTree(new Map()),
};

/** `isExcluded` picks what an agent must not see even if it lies in the folder, such as the samples. */
export function readFixture(folder: string, isExcluded: (path: string) => boolean = () => false): Fixture {
  // Finder drops .DS_Store wherever it looks, and npm leaves it out of a pack.
  const scan = scanFolder(folder, {
    skip: (path) => basename(path) === '.DS_Store' || isExcluded(path),
  });
  const [unreadable] = [...scan.tree].find(([, { kind }]) => kind === 'other') ?? [];
  if (unreadable !== undefined) refuse(join(folder, unreadable), 'cannot be read as a file');
  const isExecutable = createExecutableTest(folder);
  for (const [path, entry] of scan.tree) entry.executable &&= isExecutable(path);
  return { ...scan, folder, fingerprint: fingerprintTree(scan.tree) };
}

/** Copies are writable, whatever the originals: a read-only install or checkout must not change a trial. */
export function copyFixture({ folder, tree, emptyFolders }: Fixture, target: string): void {
  for (const path of new Set([...[...tree.keys()].map((file) => dirname(file)), ...emptyFolders])) {
    mkdirSync(join(target, path), { recursive: true });
  }
  for (const [path, { kind, executable }] of tree) {
    if (kind === 'link') {
      symlinkSync(readlinkSync(join(folder, path)), join(target, path));
    } else {
      copyToNew(join(folder, path), join(target, path));
      chmodSync(join(target, path), executable ? 0o755 : 0o644);
    }
  }
}

/** Reads a folder that is to be laid over a sandbox: a sample, or the hidden files. */
export function readOverlay(folder: string, isExcluded?: (path: string) => boolean): FileContent[] {
  return [...readFixture(folder, isExcluded).tree]
    .sort(([a], [b]) => compareText(a, b))
    .map(([path, { kind, executable }]) => {
      if (kind === 'link') refuse(join(folder, path), 'is a symbolic link');
      return { path, executable, content: readFileSync(join(folder, path)) };
    });
}

function refuse(file: string, fault: string): never {
  const next = 'Replace it with a regular file that can be read, or remove it.';
  throw new InputError(error('invalid-scenario-fixture', `${basename(file)} ${fault}`, { at: { file }, next }));
}
