import { formatCommand, plural } from '../../runner/common/units.ts';
import type { AuditFinding, Findings, Snapshot } from '../../runner/schema/packs/snapshot.ts';
import { FINDING_NAMES } from '../../runner/schema/packs/words.ts';
import { formatCount } from '../../runner/wording/run.ts';
import { describeBadge } from '../data/badge.ts';
import type { SearchDocument } from '../data/search-document.ts';
import type { Badge } from '../render/badge.ts';
import type { SitePack, SiteVersion } from './packs.ts';

/** The site's class for each status, which gives it a shape and a colour. */
export const STATUS_CLASSES: Record<AuditFinding['status'], string> = {
  holds: 'pass',
  fails: 'fail',
  unknown: 'ungraded',
};

export const STATE_WORDS: Record<SiteVersion['state'], string> = {
  undeclared: 'No report',
  missing: 'Report missing',
  malformed: 'Report malformed',
  unfinished: 'Unfinished',
  finished: 'Finished',
};

export const SOURCE_WORDS = {
  npm: 'an npm registry',
  git: 'a git repository',
  tarball: 'a tarball',
  folder: 'a folder',
};

export function describeKind(kind: string | undefined): string {
  if (kind === undefined) return 'Atlante pack';
  return { skills: 'Skill repository', marketplace: 'Marketplace' }[kind] ?? 'Plugin';
}

export function describeContents({ kind, plugins = [], agents, skills, commands, scenarios }: SiteVersion): string {
  const counts = Object.entries({
    plugin: plugins,
    agent: agents,
    skill: skills,
    'slash command': commands,
    scenario: scenarios,
  });
  const parts = counts.flatMap(([noun, { length }]) => (length > 0 ? plural(length, noun) : []));
  return [describeKind(kind), parts.join(', ')].filter(Boolean).join(': ');
}

export const CODE_WORDS = {
  unasked: 'runs code unasked',
  scripts: 'has scripts',
  needs: 'installs other plugins',
  none: 'no code',
};

/** "not current": what must stand beside a report's rate, wherever that is shown. */
export function listFlags(findings: Findings): string[] {
  return FINDING_NAMES.filter((name) => findings[name].status === 'fails').map((name) => `not ${name}`);
}

/** A report that fails a finding is never green. */
export function describePackBadge({ outline, findings, state }: SiteVersion): Badge {
  const badge = describeBadge(outline?.summary, 'self-reported');
  if (!outline) return { ...badge, message: STATE_WORDS[state].toLowerCase() };
  const failed = listFlags(findings);
  return failed.length > 0 ? { ...badge, message: [badge.message, ...failed].join(', '), tone: 'fail' } : badge;
}

export function describeForSearch({ name, route, current }: SitePack): SearchDocument {
  const summary = current.outline?.summary;
  const result = summary && `self-reported ${formatCount(summary)} passed${summary.scripted ? ' (scripted)' : ''}`;
  return {
    kind: 'Pack',
    title: name,
    detail: [current.description, current.version, result, ...listFlags(current.findings)].filter(Boolean).join(' · '),
    keywords: `${listKeywords(current)} ${current.words}`,
    route,
  };
}

export function listKeywords({ keywords, agents, skills, commands, scenarios }: SiteVersion): string {
  return [...keywords, ...agents, ...skills, ...commands, ...scenarios].join(' ').slice(0, 2000);
}

/** How to install this very snapshot, as far as its source may be published. */
export function describeInstall({ name, version, source, offer, plugins, kind: sort }: Snapshot): {
  command: string;
  hint?: string;
} {
  const { kind, location, commit } = source;
  const subfolder = [source.subfolder, offer?.folder].filter(Boolean).join('/');
  // A host finds a marketplace only at the root of its repository.
  if ((offer || plugins) && location && !source.subfolder && (kind === 'git' || kind === 'folder')) {
    const add = formatCommand(['claude', 'plugin', 'marketplace', 'add', location.replace(/^git\+/, '')]);
    const hint =
      kind === 'git'
        ? `This installs its latest commit, and this page shows ${commit?.slice(0, 12)}.`
        : 'The path is relative to the project that built this site.';
    return {
      command: offer
        ? `${add} && ${formatCommand(['claude', 'plugin', 'install', `${offer.plugin}@${offer.marketplace}`])}`
        : add,
      hint,
    };
  }
  const install = (spec: string, hint?: string): ReturnType<typeof describeInstall> => ({
    command: formatCommand(['npm', 'install', '--save-dev', spec]),
    hint,
  });
  const use =
    sort !== 'skills'
      ? 'Then start your agent with --plugin-dir and its folder.'
      : 'Then copy its skills to where your agent looks for them.';
  if (sort && kind === 'git' && location)
    return {
      command: formatCommand(['git', 'clone', location.replace(/^git\+/, '')]),
      hint: `This page shows commit ${commit?.slice(0, 12)}${subfolder ? `, in the folder ${subfolder}` : ''}. ${use}`,
    };
  if (sort && kind === 'folder' && location)
    return {
      command: formatCommand(['cp', '-R', location, 'path/to/your/project']),
      hint: `The first path is relative to the project that built this site. ${use}`,
    };
  if (sort && kind === 'npm') return install(offer?.parent ?? `${name}@${version}`, use);
  if (sort && kind === 'tarball')
    return {
      command: formatCommand(['tar', '-xf', location ?? 'pack.tgz']),
      hint: `Ask this site's owner for the tarball. ${use}`,
    };
  if (sort)
    return {
      command: 'cp -R path/to/the/pack path/to/your/project',
      hint: `It is not published: ask this site's owner for a copy. ${use}`,
    };
  if (kind === 'npm') return install(`${name}@${version}`);
  const path = subfolder ? `::path:${subfolder}` : '';
  if (kind === 'git' && location) return install(`${location}#${commit}${path}`, 'From npm 12, add --allow-git=root.');
  if (kind === 'tarball') return install(`./${location ?? 'pack.tgz'}`, "Ask this site's owner for the tarball.");
  if (location) return install(location, 'The path is relative to the project that built this site.');
  return install('./path/to/the/pack', "It is not published: ask this site's owner for a copy.");
}
