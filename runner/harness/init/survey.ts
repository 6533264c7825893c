import { posix } from 'node:path';
import type { Project } from '../../project/types.ts';
import { isNativeHost, NATIVE_HOSTS, type NativeHost } from '../../schema/atlante.ts';
import { type Diagnostic, warning } from '../../schema/diagnostic.ts';
import type { FileContent } from '../../schema/files.ts';
import { isWithin } from '../../schema/safe-path.ts';
import { decodeText } from '../../schema/text.ts';
import { listAgents } from '../agents.ts';
import { compile } from '../compile.ts';
import { CONVENTIONS } from '../conventions.ts';
import { splitFrontMatter } from '../front-matter.ts';
import { previewHarness } from '../load.ts';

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
  const score = (host: NativeHost): number => {
    const own = host === 'opencode' ? /^(AGENTS\.md$|\.opencode\/|\.agents\/)/ : /^(CLAUDE\.md$|\.claude\/)/;
    const paths = preview(host).harness.files.map(({ path }) => path);
    const isInstalled = installed.some(({ name }) => name === host);
    return (isInstalled ? 4 : 0) + (paths.some((path) => own.test(path)) ? 2 : 0) + Math.min(1, paths.length);
  };
  const rank = (): NativeHost[] => (project.sources?.hosts ?? NATIVE_HOSTS).toSorted((a, b) => score(b) - score(a));
  const host = wanted ?? project.eval.host ?? rank()[0] ?? 'opencode';
  const { harness, warnings } = preview(host);
  const paths = harness.files.map(({ path }) => path);
  // What `init` writes is right whatever is wrong with the harness, so here its faults only warn.
  const softened = [...(compiled?.diagnostics ?? []), ...warnings].map(
    (item): Diagnostic => ({ ...item, severity: 'warning' }),
  );
  if (!isNativeHost(host)) return { host, harness: paths, warnings: softened };
  return {
    host,
    harness: paths,
    agent: pickAgent(harness.files, host),
    warnings: [...softened, ...checkHost(host, installed, paths)],
  };
}

/** An agent whose tools are limited may be unable to fix anything, so it is not picked. */
function pickAgent(files: FileContent[], host: NativeHost): string | undefined {
  const { instructions, agents, ownAgents } = CONVENTIONS[host];
  if (files.some(({ path }) => instructions.includes(path))) return undefined;
  const free = files.filter(({ path, content }) => {
    if (!agents.some((folder) => isWithin(folder, path)) || posix.extname(path) !== '.md') return false;
    const keys = Object.keys(splitFrontMatter(decodeText(content)).fields ?? {});
    return !keys.some((key) => /tools|permission/i.test(key));
  });
  return [...listAgents(free, host)].find(([name, isPrimary]) => isPrimary && !ownAgents.has(name))?.[0];
}

function checkHost(host: NativeHost, installed: InstalledHost[], paths: string[]): Diagnostic[] {
  const version = installed.find(({ name }) => name === host)?.version;
  if (version === undefined) {
    const next = `Install it: npm install --global ${host === 'opencode' ? 'opencode-ai' : '@anthropic-ai/claude-code'}`;
    return [
      warning('eval-host-unavailable', `No supported version of ${host} is on PATH, and trials need one.`, { next }),
    ];
  }
  if (host !== 'opencode' || version.startsWith('1.') || !paths.includes('CLAUDE.md')) return [];
  const next = 'Link it as AGENTS.md: ln -s CLAUDE.md AGENTS.md';
  return [warning('instructions-not-read', 'OpenCode 2 does not read CLAUDE.md.', { next })];
}
