// Finds a session that read what it was to be graded by. To list the answers, or to try and find nothing, is no reading.

import { existsSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { isGlob, matchesGlob } from '../../common/glob.ts';
import { LIMITS } from '../../common/limits.ts';
import { isWithin } from '../../common/safe-path.ts';
import { findRealPath } from '../../disk/disk.ts';
import type { ProjectFolders } from '../../machine/project.ts';
import { readStartOrNothing } from '../../process/open-file.ts';
import { listDocuments } from '../../project/scenario.ts';
import type { Sample } from '../../project/types.ts';
import { scanFolder } from '../../sandbox/scan.ts';
import { listAnswerFiles } from '../../schema/stand-ins.ts';
import type { ToolEvent, Transcript } from '../../schema/transcript.ts';
import type { PreparedScenario } from '../prepare.ts';
import { listTexts, listTouches, mentions, type Touch } from './touches.ts';

export interface Sighting {
  project: ProjectFolders;
  sandbox: string;
  /** A confined session names the answers in vain, so only what it was shown counts. */
  isConfined: boolean;
}

interface Answers {
  /** The folders of hidden files and samples. */
  folders: string[];
  /** The project's own files that hold the fix of an earlier commit. */
  fixed: string[];
  /** Those two, and the files that hold the scenario and its checks. */
  places: string[];
  /** Each file's lines that the agent was not given. */
  lines: Map<string, string[]>;
}

const LINE_CHARS = 16;
const MOST_LINES = 500;
/** One line may be a coincidence, unless the file has no more. */
const ENOUGH_LINES = 3;

const known = new WeakMap<PreparedScenario, Answers>();

/** The hidden file, sample or fix that a call read. */
export function findReadAnswer(
  prepared: PreparedScenario,
  transcript: Transcript | undefined,
  { project, sandbox, isConfined }: Sighting,
): string | undefined {
  const leadsThere = ({ path, word, use }: Touch): boolean =>
    path === undefined
      ? /\.(hidden|samples)\b|\/proc\//.test(word) || project.all.some((folder) => mentions(word, folder))
      : project.holds(path) ||
        ((use === 'search' || use === 'walk') && project.all.some((folder) => isWithin(path, folder)));
  const written: string[] = [];
  let knowsWay = false;
  for (const event of transcript?.events ?? []) {
    if (event.type !== 'tool' || event.status === 'denied') continue;
    const texts = listTexts(event.input ?? event.target);
    written.push(...texts);
    const touches = listTouches(event, sandbox, project.all).filter(leadsThere);
    // A script or an open shell may use, in a later call, a path that this one only mentions.
    const isMentioned = texts.some((text) => project.all.some((folder) => mentions(text, folder)));
    knowsWay ||= isMentioned && touches.every(({ path, use }) => path === undefined || use === 'enter');
    if (touches.every(({ use }) => use === 'run') && !knowsWay) continue;
    const answers = known.get(prepared) ?? listAnswers(prepared);
    known.set(prepared, answers);
    // A check may follow a link that led nowhere for the session.
    const effective = touches.filter(({ use }) => !isConfined || use === 'link');
    const named = effective.map((touch) => findNamed(answers, touch, event)).find(Boolean);
    const found = named ?? findShown(answers, event.output ?? '', written);
    if (found) return found;
  }
  return undefined;
}

function findNamed(
  answers: Answers,
  { path, word, use }: Touch,
  { tool, status, output }: ToolEvent,
): string | undefined {
  const { folders, fixed, places } = answers;
  if (use === 'list' || use === 'enter' || use === 'walk' || (tool !== 'shell' && status !== 'ok')) return undefined;
  if (path === undefined) {
    if (/no such file|ENOENT/i.test(output ?? '')) return undefined;
    return places.find((place) =>
      folders.includes(place) ? word.includes(`/${basename(place)}`) : mentions(word, place),
    );
  }
  if (use === 'history') return fixed[0];
  const real = findRealPath(path);
  if (real) return places.find((place) => isWithin(place, real) || (use === 'copy' && isWithin(real, place)));
  const start = (place: string): string => path.split('/', place.split('/').length).join('/');
  return isGlob(path) ? places.find((place) => matchesGlob(start(place), place)) : undefined;
}

/** What the agent wrote itself may well be the same as a sample. */
function findShown({ lines }: Answers, output: string, written: string[]): string | undefined {
  for (const [file, own] of lines) {
    const shown = own.filter((line) => output.includes(line) && !written.some((text) => text.includes(line)));
    if (shown.length > 0 && shown.length >= Math.min(own.length, ENOUGH_LINES)) return file;
    // As a search prints it.
    const found = output.split(`${file}:`).slice(1);
    if (found.some((rest) => (shown.length > 0 || own.length === 0) && /^(\d+:|\S)/.test(rest))) return file;
  }
  return undefined;
}

function listAnswers({ scenario, fixture, harness }: PreparedScenario): Answers {
  const { root, task, samples, hidden } = scenario;
  const folders = [...new Set([...(hidden ? [hidden] : []), ...samples.map(({ path }) => dirname(path))])];
  const isPast = typeof task.fixture === 'object';
  const fixed = [
    ...new Set(samples.flatMap((sample) => (isPast && sample.expect === 'pass' ? listChanged(sample) : []))),
  ]
    .map((path) => join(root, path))
    .filter((path) => existsSync(path) && read(path) !== read(join(fixture.folder, relative(root, path))));
  const given = new Set(
    splitLines(JSON.stringify(task)).concat(harness.flatMap(({ content }) => splitLines(`${content}`))),
  );
  for (const path of fixture.tree.keys())
    for (const line of splitLines(read(join(fixture.folder, path)))) given.add(line);
  const files = folders.flatMap((folder) => [...scanFolder(folder).tree.keys()].map((path) => join(folder, path)));
  const lines = files.map((path): [string, string[]] => {
    const text = path.endsWith('.patch') ? (read(path).match(/(?<=^\+(?!\+\+ )).*/gm) ?? []).join('\n') : read(path);
    return [path, [...new Set(splitLines(text))].filter((line) => !given.has(line)).slice(0, MOST_LINES)];
  });
  return {
    folders,
    fixed,
    places: [
      ...folders,
      ...fixed,
      ...listDocuments(scenario),
      ...listAnswerFiles(task).map(({ path }) => join(root, path)),
    ],
    lines: new Map(lines),
  };
}

function listChanged({ kind, path }: Sample): string[] {
  if (kind === 'folder') return [...scanFolder(path).tree.keys()];
  return kind === 'patch' ? (read(path).match(/(?<=^\+\+\+ b\/)[^\t\r\n]+/gm) ?? []) : [];
}

function splitLines(text: string): string[] {
  return text.split('\n').flatMap((line) => (line.trim().length >= LINE_CHARS ? line.trim() : []));
}

function read(file: string): string {
  return readStartOrNothing(file, LIMITS.storedFileBytes).toString();
}
