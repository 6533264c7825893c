import { basename, dirname, join, relative } from 'node:path';
import { type Diagnostic, error, warning } from '../common/diagnostic.ts';
import { LIMITS } from '../common/limits.ts';
import { compareText } from '../common/text.ts';
import { formatBytes } from '../common/units.ts';
import { inspect, listFolder } from '../disk/disk.ts';
import { stemOf } from './answers.ts';
import { readSteps } from './steps.ts';
import { listTree } from './tree.ts';
import type { Sample, Scenario } from './types.ts';
import { isAnswerFolder, isLeftover } from './walk.ts';

/** Does the work for a key the first time, and gives that result again later. The cases of a file share their folders. */
export type Once = <Result>(key: string, work: () => Result) => Result;

const SAID = /^((?:pass|fail)-.+)\.(answer\.md|steps\.jsonc?)$/;

/** Finds the `.samples` and `.hidden` folders beside a scenario, named after its file or its `name`. A case's own come first. */
export function findCompanions(
  { root, file, name }: Pick<Scenario, 'root' | 'file' | 'name'>,
  isCase: boolean,
  diagnostics: Diagnostic[],
  once: Once,
): Pick<Scenario, 'samples' | 'hidden'> {
  const stem = stemOf(file);
  const [samples, hidden] = (['samples', 'hidden'] as const).map((suffix) => {
    const folder = (isCase ? [name, stem] : [stem, name])
      .map((base) => join(dirname(file), `${base}.${suffix}`))
      .find((path) => inspect(path));
    if (!folder) return undefined;
    const request = { root, folder: relative(root, folder), label: 'The folder', at: { file } };
    const { faults } = once(`tree ${folder}`, () =>
      listTree({
        ...request,
        code: `invalid-scenario-${suffix}`,
        skip: suffix === 'samples' ? isLeftover : undefined,
      }),
    );
    diagnostics.push(...faults);
    return faults.length === 0 ? folder : undefined;
  });
  return { samples: samples ? once(`samples ${samples}`, () => listSamples(samples, diagnostics)) : [], hidden };
}

/** Warns of folders beside these scenario files that look like samples or hidden files, and belong to no scenario. */
export function findUnusedFolders(files: string[], names: unknown[]): Diagnostic[] {
  return [...new Set(files.map((file) => dirname(file)))].flatMap((parent) => {
    const entries = listFolder(parent);
    // A scenario that the glob leaves out still owns its folders.
    const stems = entries.flatMap(({ name }) => (/\.jsonc?$/.test(name) ? stemOf(name) : []));
    const owners = new Set([...stems, ...files.map(stemOf), ...names]);
    return entries.flatMap((entry) => {
      const [, base = '', suffix = ''] = /^(.+)\.(hidden|samples?)$/i.exec(entry.name) ?? [];
      if (!base || entry.isFile() || (owners.has(base) && isAnswerFolder(entry.name))) return [];
      const ending = /^h/i.test(suffix) ? 'hidden' : 'samples';
      const stem = base.replace(/\.eval(\.jsonc?)?$/, '');
      const next = owners.has(stem)
        ? `Rename it to "${stem}.${ending}".`
        : `Name it after its scenario: <name>.${ending} beside <name>.eval.json.`;
      const at = { file: join(parent, entry.name) };
      return warning('ignored-folder', `"${entry.name}" belongs to no scenario, so it is not used.`, { at, next });
    });
  });
}

function listSamples(folder: string, diagnostics: Diagnostic[]): Sample[] {
  const samples = new Map<string, Sample>();
  const entries = listFolder(folder).filter(({ name }) => !isLeftover(name));
  diagnostics.push(...entries.flatMap(({ name }) => checkSize(join(folder, name))));
  const said = entries.filter((entry) => entry.isFile() && SAID.test(entry.name));
  for (const entry of entries.filter((other) => !said.includes(other))) {
    const path = join(folder, entry.name);
    const kind = entry.isDirectory() ? 'folder' : 'patch';
    const name = kind === 'patch' ? entry.name.replace(/\.patch$/, '') : entry.name;
    const at = { file: path };
    if (!/^(pass|fail)-./.test(name) || (kind === 'patch' && name === entry.name)) {
      const next =
        'A sample is a folder, or a .patch, .answer.md or .steps.json file, whose name starts with pass- or fail-.';
      const isNote = /^(\.|readme)/i.test(name);
      if (!isNote) diagnostics.push(warning('ignored-sample', `"${entry.name}" is not a sample.`, { at, next }));
    } else if (samples.has(name)) {
      const message = `The sample "${name}" is both a folder and a patch.`;
      diagnostics.push(error('invalid-scenario-samples', message, { at, next: 'Rename one of them.' }));
    } else samples.set(name, { name, expect: name.startsWith('pass') ? 'pass' : 'fail', kind, path });
  }
  for (const entry of said) {
    const path = join(folder, entry.name);
    const [, name = '', ending] = SAID.exec(entry.name) ?? [];
    const sample: Sample = samples.get(name) ?? {
      name,
      expect: name.startsWith('pass') ? 'pass' : 'fail',
      kind: 'said',
      path,
    };
    samples.set(
      name,
      Object.assign(sample, ending === 'answer.md' ? { answer: path } : { steps: readSteps(path, diagnostics) }),
    );
  }
  return [...samples.values()].sort((a, b) => compareText(a.name, b.name));
}

function checkSize(file: string): Diagnostic[] {
  const most = file.endsWith('.patch')
    ? LIMITS.patchBytes
    : file.endsWith('.answer.md')
      ? LIMITS.documentBytes
      : undefined;
  if (!most || (inspect(file)?.size ?? 0) <= most) return [];
  const message = `The sample ${basename(file)} is larger than the limit of ${formatBytes(most)}.`;
  return [error('invalid-scenario-samples', message, { at: { file }, next: 'Make it smaller.' })];
}
