import { basename, dirname, join, relative } from 'node:path';
import { collectErrors } from '../../common/collect-errors.ts';
import { error, InputError } from '../../common/diagnostic.ts';
import { LIMITS } from '../../common/limits.ts';
import { isWithin } from '../../common/safe-path.ts';
import { formatBytes, plural } from '../../common/units.ts';
import { inspect, listFolder } from '../../disk/disk.ts';
import { isLeftover } from '../../project/walk.ts';
import { readAgentCase } from './agent-eval.ts';
import { dropInvalid } from './document.ts';
import { readPluginCase } from './plugin-eval.ts';
import { readCaseList } from './skill-creator.ts';
import { countScenarios, type ImportOptions, readText, Source } from './source.ts';

/** Others' code, and what tools write. */
const PASSED_OVER = /^(\.git|node_modules|\.trialbook|\.atlante|\.venv|vendor|.+\.(samples|hidden))$/;

const LIKELY = /(eval|trigger)[^/]*(\/[^/]+)?$|(^|\/)evals?\//i;

/** Paths at which a file of cases is some suite's input, or a copy that skill-creator made. */
const COPIES: [RegExp, string][] = [
  [/(^|\/)evals?\/(.+\/)?(fixtures|files|mock-[^/]+|[^/]+\/evals?)\//, "It lies among another suite's fixtures."],
  [/-workspace\/.+\//, 'It lies among the results of an earlier run.'],
];

/** Reads every suite at or below `start`. One that is broken has only its refusal. `root` is the project's. */
export function readSources(root: string, start: string, options: ImportOptions = {}): Source[] {
  const total = { scenarios: 0, bytes: 0 };
  /** The file that first had each prompt. */
  const prompts = new Map<string, string>();
  const read = (path: string, format: Source['format'], convert: (source: Source) => void): Source[] => {
    const source = new Source(path, format);
    collectErrors(source.refusals, () => convert(source));
    dropInvalid(source);
    const isFound = source.drafts.length + source.refusals.length > 0 || source.skipped !== undefined;
    if (isFound && path !== start) skipCopy(source, relative(start, path), prompts);
    for (const draft of source.drafts) total.scenarios += countScenarios(draft);
    if (source.drafts.length > 0) total.bytes += source.bytes;
    if (total.scenarios > LIMITS.importedScenarios || total.bytes > LIMITS.importedBytes) throw describeExcess(start);
    return isFound ? [source] : [];
  };
  const readJson = (file: string): Source[] =>
    read(file, 'skill-creator', (source) => readCaseList(source, root, file === start));
  const walk = (folder: string, depth: number): Source[] => {
    const entries = listFolder(folder).filter(({ name }) => !PASSED_OVER.test(name) && !isLeftover(name));
    const has = (name: string): boolean => entries.some((entry) => entry.name === name);
    if (has('task.toml') && has('instruction.md')) return read(folder, 'harbor', refuseHarbor);
    const isPluginCase = has('case.yaml') || (has('prompt.md') && has('graders'));
    const pluginCase = isPluginCase ? read(folder, 'plugin-eval', (source) => readPluginCase(source, options)) : [];
    if (pluginCase.length > 0) return pluginCase;
    if (has('PROMPT.md') && (folder === start || /\/evals?\//.test(folder)))
      return read(folder, 'agent-eval', (source) => readAgentCase(source, options));
    const unread = has('prompt.md') && /\/evals?\//.test(folder) ? read(folder, 'other', skipFolder) : [];
    // A folder's own files come first, since those below it may repeat them.
    const below = entries
      .toSorted((a, b) => Number(a.isDirectory()) - Number(b.isDirectory()))
      .flatMap((entry) => {
        const path = join(folder, entry.name);
        const isOurs = entry.name === 'fixtures' && has('imported.lock');
        if (entry.isDirectory()) return depth < LIMITS.fixtureDepth && !isOurs ? walk(path, depth + 1) : [];
        if (!entry.isFile() || !LIKELY.test(relative(dirname(start), path))) return [];
        if (/\.(jsonl|ya?ml)$/.test(entry.name)) return read(path, 'other', skipOtherFormat);
        return /(?<!\.eval|\.steps|\.checks)\.jsonc?$/.test(entry.name) ? readJson(path) : [];
      });
    return [...unread, ...below];
  };
  if (inspect(start)?.isDirectory()) return walk(start, 0);
  return /^(prompt\.md|case\.yaml|task\.toml|EVAL\.tsx?)$/i.test(basename(start))
    ? readSources(root, dirname(start), options)
    : readJson(start);
}

/** Passes over a source that is not a suite of its own. */
function skipCopy(source: Source, path: string, prompts: Map<string, string>): void {
  const own = source.drafts.flatMap(({ cases }) => cases?.map(({ prompt }) => prompt) ?? []);
  const [first = ''] = own.map((prompt) => prompts.get(prompt));
  const isRepeat = source.cases === 1 && first !== '' && isWithin(dirname(first), source.path);
  const copy = source.format === 'agent-eval' ? undefined : COPIES.find(([pattern]) => pattern.test(path));
  const reason = copy?.[1] ?? (isRepeat ? `It repeats a case of ${relative(dirname(source.path), first)}.` : undefined);
  if (!reason) for (const prompt of own) prompts.set(prompt, source.path);
  else {
    source.skipped = reason;
    source.drafts.length = source.refusals.length = 0;
    source.notes.clear();
  }
}

function skipOtherFormat(source: Source): void {
  const text = collectErrors([], () => readText(source.path)) ?? '';
  source.cases = text.match(/(^[\s-]*|")(prompt|question|query)"?\s*:/gm)?.length ?? 0;
  if (source.cases > 0) source.skipped = 'Its cases are in a format that Trialbook does not read.';
}

function skipFolder(source: Source): void {
  source.skipped = 'It has a prompt.md and no graders.';
}

function describeExcess(start: string): InputError {
  const message = `One import takes at most ${plural(LIMITS.importedScenarios, 'case')} and ${formatBytes(LIMITS.importedBytes)} of files.`;
  return new InputError(
    error('import-too-large', message, { at: { file: start }, next: 'Import one folder at a time.' }),
  );
}

function refuseHarbor(source: Source): void {
  source.refuse(
    'A Harbor task runs in a container image, and Trialbook runs trials in a folder.',
    'Run it with Harbor. Its tests may install packages as root, so do not run them on this machine.',
  );
}
