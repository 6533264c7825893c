import { formatCommand, plural } from '../../runner/common/units.ts';
import type { AuditFinding, Snapshot } from '../../runner/schema/pack.ts';
import { FINDING_NAMES } from '../../runner/schema/pack-words.ts';
import { compareCounts } from '../../runner/stats/compare.ts';
import type { RunSummary } from '../../runner/stats/summary.ts';
import { formatCount } from '../../runner/wording/run.ts';
import type { SearchDocument } from '../data/search-document.ts';
import { describeBadge } from '../data/standing.ts';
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
  return kind === 'skills' ? 'Skill repository' : 'Plugin';
}

export function describeContents({ kind, agents, skills, commands, scenarios }: SiteVersion): string {
  const counts = Object.entries({ agent: agents, skill: skills, 'slash command': commands, scenario: scenarios });
  const parts = counts.flatMap(([noun, { length }]) => (length > 0 ? plural(length, noun) : []));
  return [describeKind(kind), parts.join(', ')].filter(Boolean).join(': ');
}

/** A report that fails a finding is never green. */
export function describePackBadge({ outline, findings, state }: SiteVersion): Badge {
  const badge = describeBadge(outline?.summary, 'self-reported');
  if (!outline) return { ...badge, message: STATE_WORDS[state].toLowerCase() };
  const failed = FINDING_NAMES.filter((name) => findings[name].status === 'fails').map((name) => `not ${name}`);
  return failed.length > 0 ? { ...badge, message: [badge.message, ...failed].join(', '), tone: 'fail' } : badge;
}

/** What the pack adds to an agent that lacks it, if its report says. */
export function describeGain(summary: RunSummary): string | undefined {
  const { without, mean } = summary;
  const { difference, interval } = without ? compareCounts(without, summary) : { difference: null, interval: null };
  if (!without || difference === null || !interval) return undefined;
  const spell = (share: number): string => `${share < 0 ? '−' : '+'}${Math.round(Math.abs(share) * 100)}`;
  const key = (['cost', 'tokens'] as const).find((name) => mean[name] && without[name]);
  const price = key ? ` at ${((mean[key] ?? 0) / (without[key] ?? 1)).toFixed(2)}× the ${key}` : '';
  return `${spell(difference)} points (${interval.map(spell).join(' to ')})${price}. Without it, ${formatCount(without)} passed.`;
}

export function describeForSearch({ name, route, current }: SitePack): SearchDocument {
  const summary = current.outline?.summary;
  const result = summary && `self-reported ${formatCount(summary)} passed${summary.scripted ? ' (scripted)' : ''}`;
  return {
    kind: 'Pack',
    title: name,
    detail: [current.description, current.version, result].filter(Boolean).join(' · '),
    keywords: listKeywords(current),
    route,
  };
}

export function listKeywords({ keywords, agents, skills, commands, scenarios }: SiteVersion): string {
  return [...keywords, ...agents, ...skills, ...commands, ...scenarios].join(' ').slice(0, 2000);
}

/** How to install this very snapshot, as far as its source may be published. */
export function describeInstall({ name, version, source, kind: sort }: Snapshot): { command: string; hint?: string } {
  const { kind, location, commit, subfolder } = source;
  const install = (spec: string, hint?: string): ReturnType<typeof describeInstall> => ({
    command: formatCommand(['npm', 'install', '--save-dev', spec]),
    hint,
  });
  const use =
    sort === 'plugin'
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
  if (sort && kind === 'npm') return install(`${name}@${version}`, use);
  if (kind === 'npm') return install(`${name}@${version}`);
  const path = subfolder ? `::path:${subfolder}` : '';
  if (kind === 'git' && location) return install(`${location}#${commit}${path}`, 'From npm 12, add --allow-git=root.');
  if (kind === 'tarball') return install(`./${location ?? 'pack.tgz'}`, "Ask this site's owner for the tarball.");
  if (location) return install(location, 'The path is relative to the project that built this site.');
  return install('./path/to/the/pack', "It is not published: ask this site's owner for a copy.");
}
