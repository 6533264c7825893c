/** Joins the base path to a route, which has no slash at its start: `href('runs/')`. */
export function href(route: string): string {
  return `${import.meta.env.BASE_URL.replace(/\/?$/, '/')}${route}`;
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

export function trialRoute(run: { root: string }, scenario: string, i: number): string {
  return `${run.root}${slugOf(scenario)}/${i}/`;
}

/** Without a base, the page takes the last comparable run. */
export function compareRoute(candidate: string, base?: string): string {
  return `compare/?${base ? `base=${base}&` : ''}candidate=${candidate}`;
}

/** The anchor of a scenario on its run's page. */
export function scenarioAnchor(name: string): string {
  return `scenario-${slugOf(name)}`;
}

/** Another tool's scenario can have any name. Its slug ends in `_` and a hash, which none of our own names can. */
export function slugOf(name: string): string {
  if (/^[a-z0-9][a-z0-9-]{0,99}$/.test(name)) return name;
  let hash = 0xcbf29ce484222325n;
  for (const character of name) {
    hash = BigInt.asUintN(64, (hash ^ BigInt(character.codePointAt(0) ?? 0)) * 0x100000001b3n);
  }
  const words = name.toLowerCase().match(/[a-z0-9]+/g) ?? ['scenario'];
  return `${words.join('-').slice(0, 40)}_${hash.toString(36)}`;
}
