import { join, relative } from 'node:path';
import type { Diagnostic } from '../../common/diagnostic.ts';
import { error, InputError } from '../../common/diagnostic.ts';
import { findRealPath, inspect } from '../../disk/disk.ts';
import { listReadableScenarios } from '../../project/scenarios.ts';
import type { Project } from '../../project/types.ts';
import { Layout, writeFiles } from '../layout.ts';
import { toDocument } from './document.ts';
import { readSources } from './find.ts';
import { Ledger } from './ledger.ts';
import { dropUnreached } from './reach.ts';
import type { Case, Draft, ImportOptions, Source } from './source.ts';

export interface Imported {
  /** From the project's root. */
  source: string;
  format: Source['format'];
  scenarios: string[];
  /** Every case that it holds is in one of these. */
  cases: { converted: number; refused: number; skipped: number };
  /** Why the whole was passed over. */
  skipped?: string;
  /** `kept` is a file that was edited since it was imported, or that was there before. */
  files: { path: string; change: 'created' | 'updated' | 'unchanged' | 'kept' }[];
  /** What was dropped or changed. */
  notes: string[];
  /** What gave no scenario. */
  refusals: Diagnostic[];
}

/** Converts the suites at `path` to scenarios of the project. It runs nothing of theirs. */
export async function importSuites(
  project: Project,
  path: string,
  options: ImportOptions & { dryRun?: boolean },
): Promise<{ sources: Imported[]; warnings: Diagnostic[] }> {
  const start = findRealPath(path);
  const sources = start ? readSources(project.root, start, options) : [];
  if (sources.length === 0) {
    const next = 'Name a file or folder with the cases of skill-creator, claude plugin eval or agent-eval.';
    throw new InputError(
      error(
        'nothing-to-import',
        start ? `${path} has no test cases in a format that Trialbook can import.` : `${path} does not exist.`,
        {
          next,
        },
      ),
    );
  }
  dropUnreached(project, sources);
  const layout = new Layout(project);
  const ledger = new Ledger(project.root, `${layout.home}/imported.lock`);
  const others = await listReadableScenarios(project);
  const taken = new Set(
    others.flatMap(({ name, file }) => (ledger.findSource(relative(project.root, file)) ? [] : name)),
  );
  const writes = new Map<string, string | Buffer>();
  const results = sources.map(({ path: whole, format, drafts, notes, refusals, skipped, cases }): Imported => {
    const source = relative(project.root, whole);
    // A name stays with the source that had it first.
    const isFree = (name: string): boolean => {
      const { file } = layout.placeScenario(name);
      return (ledger.findSource(file) ?? (inspect(join(project.root, file)) ? '' : source)) === source;
    };
    const named = drafts.map((draft) => claimNames(draft, taken, isFree));
    const files = named
      .flatMap((draft) => listFiles(draft, layout))
      .map(([file, content]) => {
        const change = ledger.record(file, content, source);
        if (change === 'created' || change === 'updated') writes.set(file, content);
        return { path: file, change };
      });
    const stale = ledger.listStale(source).map((file) => `${file} is no longer in the source, and was left in place.`);
    const scenarios = named.flatMap(listNames);
    const rest = cases - scenarios.length;
    const counts = { converted: scenarios.length, refused: skipped ? 0 : rest, skipped: skipped ? rest : 0 };
    return { source, format, scenarios, cases: counts, skipped, files, notes: [...notes, ...stale], refusals };
  });
  if (!options.dryRun && writes.size > 0) writeFiles(project.root, [...writes, ledger.format()], true);
  const [first] = results.flatMap(({ scenarios }) => scenarios);
  return { sources: results, warnings: first ? layout.checkSelected(first) : [] };
}

/** Numbers the draft and its cases until each name is new. */
function claimNames(draft: Draft, taken: Set<string>, isFree: (name: string) => boolean): Draft {
  const claim = (prefix: string, wanted: string, isAllowed: (name: string) => boolean = () => true): string => {
    let name = wanted;
    for (let n = 2; taken.has(prefix + name) || !isAllowed(name); n++) name = `${wanted}-${n}`;
    taken.add(prefix + name);
    return name;
  };
  const name = claim('', draft.name, isFree);
  return { ...draft, name, cases: draft.cases?.map((item) => ({ ...item, name: claim(`${name}-`, item.name) })) };
}

function listNames({ name, cases }: Draft): string[] {
  return cases?.map((item) => `${name}-${item.name}`) ?? [name];
}

function listFiles(draft: Draft, layout: Layout): [string, string | Buffer][] {
  const { name, companions = {} } = draft;
  const { file, stem } = layout.placeScenario(name);
  const files: [string, string | Buffer][] = Object.entries(companions).map(([end, content]) => [stem + end, content]);
  const placeFixture = (owner: string, inputs: Case['files']): string | undefined => {
    const folder = `${layout.home}/fixtures/${owner}`;
    for (const [path, content] of inputs ?? []) files.push([`${folder}/${path}`, content]);
    return inputs?.size ? folder : undefined;
  };
  const document = toDocument(draft, placeFixture);
  // The document comes last, so that an import that is cut short leaves none without its files.
  return [...files, [file, layout.formatScenario(file, document)]];
}
