import { posix } from 'node:path';
import { compile } from '../atlante/render/compile.ts';
import { type Diagnostic, warning } from '../common/diagnostic.ts';
import { isWithin } from '../common/safe-path.ts';
import { decodeText } from '../common/text.ts';
import { splitFrontMatter } from '../document/front-matter.ts';
import { listAgents } from '../harness/agents.ts';
import { previewHarness } from '../harness/load.ts';
import { findHost, findHostFiles, HOST_NAMES } from '../hosts/registry.ts';
import { nameKind } from '../project/host.ts';
import type { Project } from '../project/types.ts';
import type { FileContent } from '../schema/files.ts';

export interface InstalledHost {
  name: string;
  version: string;
}

export interface Survey {
  host: string;
  /** The paths of the harness for that host. */
  harness: string[];
  /** The agent that a first scenario should run, when the default one would be given none of the harness. */
  agent?: string;
  warnings: Diagnostic[];
}

/** Picks the host that suits what the project and the machine have, unless `wanted` or the configuration names one. */
export function surveyProject(project: Project, installed: InstalledHost[], wanted?: string): Survey {
  const compiled = project.sources && compile(project.sources);
  const preview = (host: string): ReturnType<typeof previewHarness> => previewHarness(project, host, compiled);
  const score = (host: string): number => {
    const { own, plugins } = findHostFiles(host);
    const { files } = preview(host).harness;
    // Any host can be given a project's loose skills, but only one takes a plugin whole.
    const paths = files.flatMap(({ path, source }) => (source && !plugins ? [] : path));
    const isInstalled = installed.some(({ name }) => name === host);
    return (
      (isInstalled ? 4 : 0) +
      (paths.some((path) => own.some((place) => isWithin(place, path))) ? 2 : 0) +
      Math.min(1, paths.length)
    );
  };
  const rank = (): string[] => (project.sources?.hosts ?? HOST_NAMES).toSorted((a, b) => score(b) - score(a));
  const host = wanted ?? project.eval.host ?? rank()[0] ?? '';
  const { harness, warnings } = preview(host);
  const paths = harness.files.map(({ path, source }) => source ?? path);
  // What `init` writes is right whatever is wrong with the harness, so here its faults only warn.
  const softened = [...(compiled?.diagnostics ?? []), ...warnings].map(
    (item): Diagnostic => ({ ...item, severity: 'warning' }),
  );
  if (!findHost(nameKind(project, host))) return { host, harness: paths, warnings: softened };
  return {
    host,
    harness: paths,
    agent: pickAgent(harness.files, host),
    warnings: [...softened, ...checkHost(host, installed, paths)],
  };
}

/** An agent whose tools are limited may be unable to fix anything, so it is not picked. */
function pickAgent(files: FileContent[], host: string): string | undefined {
  const { instructions, agents } = findHostFiles(host);
  if (!agents || files.some(({ path }) => instructions.includes(path))) return undefined;
  const free = files.filter(({ path, content }) => {
    if (!agents.folders.some((folder) => isWithin(folder, path)) || posix.extname(path) !== '.md') return false;
    const keys = Object.keys(splitFrontMatter(decodeText(content)).fields ?? {});
    return !keys.some((key) => /tools|permission/i.test(key));
  });
  return [...listAgents(free, host)].find(
    ([name, isPrimary]) => isPrimary && !Object.hasOwn(agents.builtIn, name),
  )?.[0];
}

function checkHost(host: string, installed: InstalledHost[], paths: string[]): Diagnostic[] {
  const version = installed.find(({ name }) => name === host)?.version;
  if (version === undefined) {
    const next = `Install it: ${findHost(host)?.install}`;
    return [
      warning('eval-host-unavailable', `No supported version of ${host} is on PATH, and trials need one.`, { next }),
    ];
  }
  return findHost(host)?.checkHarness?.(version, paths) ?? [];
}
