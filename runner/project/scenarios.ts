import { relative } from 'node:path';
import { dropRepeats } from '../common/collect-errors.ts';
import { type Diagnostic, error, InputError, suggest, throwIfErrors } from '../common/diagnostic.ts';
import { isGlob, matchesText } from '../common/glob.ts';
import { compareText } from '../common/text.ts';
import type { JsonNode } from '../document/json-node.ts';
import { findDocuments } from './documents.ts';
import { findUnusedFolders } from './samples.ts';
import { readScenarios } from './scenario.ts';
import { listSuites, type Suite } from './suites.ts';
import type { Project, Scenario } from './types.ts';

/** The project's scenarios and those that it includes, sorted, and narrowed to `names` or globs, and to those with one of `tags`. Throws every mistake. */
export async function loadScenarios(
  project: Project,
  names: string[] = [],
  tags: string[] = [],
): Promise<{ scenarios: Scenario[]; known: string[]; warnings: Diagnostic[] }> {
  const diagnostics: Diagnostic[] = [];
  const suites = listSuites(project, diagnostics);
  if (suites.length === 0 && diagnostics.length === 0) {
    const next = 'Set eval.scenarios to a glob such as "eval/scenarios/*.eval.json", or run: trialbook init';
    const at = { file: project.settings.at.file };
    throw new InputError(error('eval-not-configured', 'No scenarios are set for this project.', { at, next }));
  }
  const all = await readSuites(suites, diagnostics, project.content);
  throwIfErrors(diagnostics);
  const known = all.map(({ name }) => name);
  const unknown = [...new Set(names)].filter(
    (name) => !known.includes(name) && !known.some((other) => matchesText(name, other)),
  );
  throwIfErrors(
    unknown.map((name) =>
      error('unknown-scenario-filter', `No scenario of the project or of an included pack is named "${name}".`, {
        next: suggest(name, known),
      }),
    ),
  );
  const [exact, globs] = [new Set(names), names.filter(isGlob)];
  const named = all.filter(
    ({ name }) => names.length === 0 || exact.has(name) || globs.some((glob) => matchesText(glob, name)),
  );
  return { scenarios: tags.length === 0 ? named : selectTagged(named, tags), known, warnings: diagnostics };
}

function selectTagged(scenarios: Scenario[], wanted: string[]): Scenario[] {
  const known = [...new Set(scenarios.flatMap(({ tags = [] }) => tags))];
  throwIfErrors(
    wanted
      .filter((tag) => !known.includes(tag))
      .map((tag) =>
        error('unknown-scenario-filter', `No selected scenario has the tag "${tag}".`, {
          next: suggest(tag, known) ?? 'Add "tags" to a scenario.',
        }),
      ),
  );
  return scenarios.filter(({ tags = [] }) => tags.some((tag) => wanted.includes(tag)));
}

/** The scenarios that can be read, sorted by name. The mistakes of the others are added to `diagnostics`. */
export async function readSuites(suites: Suite[], diagnostics: Diagnostic[], content?: string): Promise<Scenario[]> {
  const found: Diagnostic[] = [];
  const scenarios: Scenario[] = [];
  const names = new Map<unknown, JsonNode>();
  for (const suite of suites) {
    const files = findDocuments('scenario', { ...suite, content }, found).filter(
      (file) => !suite.shared?.files.includes(file),
    );
    for (const file of files) {
      for (const { name, scenario } of await readScenarios(file, suite, found)) {
        const earlier = names.get(name?.value);
        if (name && earlier) found.push(describeClash(name, earlier, suites[0]?.root ?? suite.root));
        else if (scenario) scenarios.push(scenario);
        if (name && !earlier) names.set(name.value, name);
      }
    }
    found.push(...findUnusedFolders(files, [...names.keys()]));
  }
  diagnostics.push(...dropRepeats(found));
  return scenarios.sort((a, b) => compareText(a.name, b.name));
}

/** For a command that only needs to know what is there: a file with faults is left out in silence. */
export function listReadableScenarios(project: Project): Promise<Scenario[]> {
  return readSuites(listSuites(project, []), [], project.content);
}

function describeClash(name: JsonNode, earlier: JsonNode, root: string): Diagnostic {
  const place = `${relative(root, earlier.at.file)}:${earlier.at.line}`;
  const message = `The scenario name ${JSON.stringify(name.value)} is already taken at ${place}.`;
  return error('duplicate-scenario-name', message, { at: name.at, next: 'Rename one of the two.' });
}
