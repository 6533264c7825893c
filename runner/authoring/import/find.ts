import { basename, dirname, join, relative } from 'node:path';
import { attempt } from '../../common/attempt.ts';
import { error, InputError } from '../../common/diagnostic.ts';
import { LIMITS } from '../../common/limits.ts';
import { formatBytes, plural } from '../../common/units.ts';
import { inspect, listFolder } from '../../disk/disk.ts';
import { isLeftover } from '../../project/walk.ts';
import { readAgentCase } from './agent-eval.ts';
import { dropInvalid } from './document.ts';
import { readPluginCase } from './plugin-eval.ts';
import { readCaseList } from './skill-creator.ts';
import { countScenarios, type ImportOptions, Source } from './source.ts';

/** Others' code, and what tools write. */
const PASSED_OVER = /^(\.git|node_modules|\.trialbook|\.atlante|\.venv|vendor|.+-workspace|.+\.(samples|hidden))$/;

/** Reads every suite at or below `start`. One that is broken has only its refusal. `root` is the project's. */
export function readSources(root: string, start: string, options: ImportOptions = {}): Source[] {
  const total = { scenarios: 0, bytes: 0 };
  const read = (path: string, format: Source['format'], convert: (source: Source) => void): Source[] => {
    const source = new Source(path, format);
    attempt(source.refusals, () => convert(source));
    dropInvalid(source);
    for (const draft of source.drafts) total.scenarios += countScenarios(draft);
    if (source.drafts.length > 0) total.bytes += source.bytes;
    if (total.scenarios > LIMITS.importedScenarios || total.bytes > LIMITS.importedBytes) throw describeExcess(start);
    return source.drafts.length + source.refusals.length > 0 ? [source] : [];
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
    return entries.flatMap((entry) => {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) return depth < LIMITS.fixtureDepth ? walk(path, depth + 1) : [];
      const isLikely = /eval|trigger/i.test(relative(dirname(start), path).split('/').slice(-2).join('/'));
      return entry.isFile() && isLikely && /(?<!\.eval)\.jsonc?$/.test(entry.name) ? readJson(path) : [];
    });
  };
  if (inspect(start)?.isDirectory()) return walk(start, 0);
  return /^(prompt\.md|case\.yaml|task\.toml|EVAL\.tsx?)$/i.test(basename(start))
    ? readSources(root, dirname(start), options)
    : readJson(start);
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
