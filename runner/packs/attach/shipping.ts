import { relative } from 'node:path';
import { type Diagnostic, warning } from '../../common/diagnostic.ts';
import { formatList } from '../../common/units.ts';
import { listDocuments } from '../../project/scenario.ts';
import type { Project } from '../../project/types.ts';
import { Workspace } from '../../sandbox/workspace.ts';
import type { FileContent } from '../../schema/files.ts';
import { type Findings, hasReport } from '../../schema/packs/snapshot.ts';
import { readPackInputs } from '../../trial/inputs.ts';
import { PackFailure } from '../failure.ts';
import { readFolder } from '../fetch/folder.ts';
import { listPacked } from '../fetch/packed.ts';
import { PACK_LIMITS } from '../limits.ts';
import { findKind } from '../manifest.ts';
import { describePlugin } from '../plugin.ts';
import { describeScenario, examinePack } from '../snapshot.ts';
import type { Attachment } from './attach.ts';

/** Looks at the pack as `npm pack` would ship it: what would be missing, and what a sync would find. */
export async function previewShipping(
  project: Project,
  { written, scenarios, evidence }: Attachment,
): Promise<{ warnings: Diagnostic[]; findings?: Findings }> {
  const { root, sources } = project;
  const workspace = new Workspace(root);
  const warnings: Diagnostic[] = [];
  try {
    const fetched = await readFolder(root, { project, limits: PACK_LIMITS });
    const shipped = new Set(
      sources ? fetched.files.map(({ path }) => path) : await listPluginPaths(root, fetched.files),
    );
    const warn = (paths: string[], what: string, next: string): void => {
      const lost = [...new Set(paths)].filter((path) => !shipped.has(path));
      const message = `npm pack would leave out ${what}: ${formatList(lost)}`;
      if (lost.length > 0) warnings.push(warning('not-shipped', message, { next }));
    };
    const remedy = (path: string): string =>
      `Add "${path}" to "files" in package.json, and check .npmignore and .gitignore.`;
    const [report = '', ...others] = written.keys();
    warn([report], 'the report', remedy(report));
    warn(others, "the report's evidence", remedy(evidence));
    const suite = scenarios
      .filter(({ task }) => typeof task.fixture === 'string')
      .map((scenario) => describeScenario(readPackInputs(scenario)))
      .flatMap(({ path, task, fixture, hidden }) => [path, task.changes ?? [], fixture, hidden].flat());
    const next = 'Check "files" in package.json. npm never ships a .gitignore or an .npmrc: have task.setup write it.';
    const documents = [...(sources ? [sources.own.at.file] : project.configFiles), ...scenarios.flatMap(listDocuments)];
    warn([...documents.map((file) => relative(root, file)), ...suite], 'part of what was run', next);
    const { snapshot } = await examinePack(
      { ...fetched, source: { kind: 'folder', location: root } },
      workspace.createFolder(),
    );
    return { warnings, findings: hasReport(snapshot) ? snapshot.findings : undefined };
  } catch (thrown) {
    if (!(thrown instanceof PackFailure)) throw thrown;
    const { code, message, next } = thrown;
    return { warnings: [...warnings, warning(code, `packs sync would refuse this pack. ${message}`, { next })] };
  } finally {
    workspace.close();
  }
}

/** From a folder or git, a plugin is all of its files. If its package.json puts it on npm too, only what npm takes is sure to arrive. */
async function listPluginPaths(root: string, files: FileContent[]): Promise<string[]> {
  const packed = await listPacked(
    root,
    describePlugin({ files, notes: [], source: { kind: 'npm' }, placeName: 'pack' }),
  );
  const paths = files.map(({ path }) => path);
  return findKind(packed) ? paths.filter((path) => packed.includes(path)) : paths;
}
