import { join, relative } from 'node:path';
import { coversPath, listGlobs } from '../checks/globs.ts';
import { type Check, listNeeds } from '../checks/registry.ts';
import { listSources } from '../checks/types/judge.ts';
import { LIMITS } from '../common/limits.ts';
import { findPathFault, isWithin, normalizePath } from '../common/safe-path.ts';
import { compareText } from '../common/text.ts';
import { inspect } from '../disk/disk.ts';
import { createIgnoreTest } from '../git/ignored.ts';
import { readStartOrNothing } from '../process/open-file.ts';
import type { Scenario } from '../project/types.ts';
import type { FileContent } from '../schema/files.ts';
import { sha256 } from '../schema/fingerprint.ts';
import type { Transcript } from '../schema/transcript.ts';
import type { Trial } from '../schema/trial.ts';
import { mapTexts } from '../store/bundle.ts';
import { createUnmask, type PrivateFile, PrivateFiles } from '../store/private/files.ts';
import type { Fixture } from './fixture.ts';
import type { Frozen } from './freeze.ts';
import type { Template } from './template.ts';

/** What the trials of a scenario start from. */
interface Start {
  scenario: Scenario;
  fixture: Fixture;
  harness: readonly FileContent[];
  hidden: FileContent[];
  template: Template;
  /** Set when `harness` is only part of the template's. */
  vary?: unknown;
}

/** By a scenario's hidden files, which its arms share, and by the template of each arm. */
const known = new WeakMap<object, WeakMap<object, PrivateFiles>>();

/** The files of a scenario's harness, fixture and hidden folder that git ignores. */
export function findPrivateFiles(start: Start): PrivateFiles {
  const byTemplate = known.get(start.hidden) ?? new WeakMap();
  const files = byTemplate.get(start.template) ?? readPrivateFiles(start);
  // A trial of an ablation lacks some files that the next one has.
  if (!start.vary) known.set(start.hidden, byTemplate.set(start.template, files));
  return files;
}

/** Puts the private lines back into stored evidence. It is right only where the baseline is the trial's own. */
export function openUnmask(start: Start): {
  bytes(content: Buffer): Buffer;
  transcript(transcript: Transcript | undefined): Transcript | undefined;
} {
  const bytes = createUnmask(
    (path) => start.template.baseline.read(path) ?? listBorrowed(start).find((file) => file.path === path)?.content,
  );
  const text = (value: string): string => (value.includes('[private ') ? bytes(Buffer.from(value)).toString() : value);
  return {
    bytes,
    transcript: (stored) => stored && { ...stored, events: stored.events.map((event) => mapTexts(event, text)) },
  };
}

/** A rebuilt sandbox lacks the changes to private files, but a check of which paths changed must still count them. */
export function addPrivateChanges(frozen: Frozen, { changes = [] }: Trial): Frozen {
  const all = new Map([...frozen.changes, ...changes.filter((change) => change.private)].map((one) => [one.path, one]));
  return { ...frozen, changes: [...all.values()].sort((a, b) => compareText(a.path, b.path)) };
}

/** The private files that the agent changed and a check would read. A rebuilt sandbox has them as they were before. */
export function listUnseenChanges(check: Check, { changes = [] }: Trial): string[] {
  const { read = [], compared = [], searched = [], command } = listNeeds(check);
  const readsAll = command !== undefined || (check.type === 'judge' && listSources(check).includes('diff'));
  const globs = [...read, ...compared, ...searched, ...listGlobs(check).map(([, glob]) => glob)];
  return changes.flatMap(({ path, private: isPrivate }) =>
    isPrivate && (readsAll || globs.some((glob) => coversPath(glob, path))) ? path : [],
  );
}

/** The project's ignored files that the setup command, or a script that it runs, names, as when it copies `.env`. */
function listBorrowed({ scenario: { root, task }, template: { baseline } }: Start): PrivateFile[] {
  const split = (text: string): string[] => text.split(/[\s'"=;&|<>]+/);
  const words = (task.setup ?? []).flatMap((word) => [word, ...split(word)]);
  const all = [...words, ...words.flatMap((word) => split(String(baseline.read(normalizePath(word)) ?? '')))];
  // The project's folder may be written as a variable.
  const paths = all.flatMap((word) =>
    isWithin(root, word) ? relative(root, word) : (/^\$[^/]+\/(.+)/.exec(word)?.[1] ?? []),
  );
  const found = [...new Set(paths)].filter((path) => !findPathFault(path) && inspect(join(root, path))?.isFile());
  return (found.length > 0 ? found.filter(createIgnoreTest(root)) : []).map((path) => {
    const content = readStartOrNothing(join(root, path), LIMITS.storedFileBytes);
    return { path, content, hash: sha256(content) };
  });
}

function readPrivateFiles(start: Start): PrivateFiles {
  const { scenario, fixture, harness, hidden, template } = start;
  const borrowed = listBorrowed(start);
  const given = new Set(fixture.private);
  for (const file of harness) given[file.private ? 'add' : 'delete'](file.path);
  const later = hidden.filter((file) => file.private);
  if (given.size + later.length + borrowed.length === 0) return new PrivateFiles();

  const { tree, read } = template.baseline;
  const { own = [], shared = [] } = Object.groupBy(
    [...tree].sort(([, a], [, b]) => a.bytes - b.bytes),
    ([path]) => (given.has(path) ? 'own' : 'shared'),
  );
  // Smallest first, each with an equal share of the room that is left.
  const readStarts = (entries: typeof own): (Buffer | undefined)[] => {
    let room: number = LIMITS.privateBytes;
    return entries.map(([path], index) => {
      const [content, share] = [read(path), Math.floor(room / (entries.length - index))];
      const part =
        content && content.length > share
          ? Buffer.from(content.subarray(0, Math.max(0, content.lastIndexOf(10, share))))
          : content;
      room -= part?.length ?? 0;
      return part;
    });
  };
  const contents = readStarts(own);
  const files: PrivateFile[] = [
    ...own.map(([path, { hash }], index) => ({ path, hash, content: contents[index] })),
    ...borrowed,
    ...later.map(({ path, content }) => ({ path, content, hash: sha256(content), isHidden: true })),
  ];
  const words: string[] = [];
  mapTexts([scenario.task, scenario.checks], (text) => `${words.push(text)}`);
  return new PrivateFiles(
    files,
    readStarts(shared.filter(([, { bytes }]) => bytes <= LIMITS.storedFileBytes)).filter(
      (content) => content !== undefined,
    ),
    words.join('\n'),
  );
}
