import settings from 'virtual:trialbook/settings';
import { slugOf } from './slug.ts';

/** Scripts are compiled once for all sites, so in a browser the base comes from the page's link to the overview. */
const BASE = import.meta.env.SSR ? settings.base : document.querySelector('a.brand')?.getAttribute('href');

/** Joins the base path to a route, which has no slash at its start: `href('runs/')`. */
export function href(route: string): string {
  return `${BASE}${route}`;
}

export function runRoute(runId: string): string {
  return `runs/${runId}/`;
}

export function experimentRoute(id: string): string {
  return `experiments/${id}/`;
}

export function scenarioRoute(name: string): string {
  return `scenarios/${slugOf(name)}/`;
}

export function ruleRoute(name: string): string {
  return `rules/${slugOf(name)}/`;
}

export function trialRoute(run: { root: string }, scenario: string, i: number): string {
  return `${run.root}${slugOf(scenario)}/${i}/`;
}

/** Without a base, the page takes the last comparable run. */
export function compareRoute(candidate: string, base?: string, rule?: string): string {
  return `compare/?${new URLSearchParams({ ...(base && { base }), candidate, ...(rule && { rule }) })}`;
}

/** The anchor of a scenario on its run's page. */
export function scenarioAnchor(name: string): string {
  return `scenario-${slugOf(name)}`;
}
