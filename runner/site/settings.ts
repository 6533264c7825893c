import { unescape as decodePath } from 'node:querystring';
import { error, InputError } from '../common/diagnostic.ts';
import type { Project } from '../project/types.ts';
import type { SessionsReport } from '../schema/sessions.ts';

/** What the pages know of the project. They import it as `virtual:trialbook/settings`. */
export interface SiteSettings {
  root: string;
  content: string;
  title: string;
  /** The address that the site is published at. */
  url?: string;
  /** With a slash at each end. */
  base: string;
  /** Only in a private preview. */
  sessions?: SessionsReport;
}

export function readSettings({ root, content, site }: Project, base = site.base): SiteSettings {
  const published = site.url && URL.parse(site.url)?.pathname;
  return { root, content, title: site.title ?? 'Trialbook', url: site.url, base: parseBase(base ?? published ?? '/') };
}

/** Accepts a base as people type it: with or without its slashes. */
export function parseBase(base: string): string {
  const segments = decodePath(base)
    .split('/')
    .filter((segment) => segment !== '');
  if (segments.some((segment) => /^\.\.?$|[\\?#%:"'<>\p{Cc}]/u.test(segment))) {
    throw new InputError(
      error('invalid-base', `The base ${JSON.stringify(base)} is not a plain path`, {
        next: 'Give --base or site.base only the path that the site is served under, such as /evals/.',
      }),
    );
  }
  return encodeURI(`/${segments.map((segment) => `${segment}/`).join('')}`);
}
