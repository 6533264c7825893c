import { type Check, checkSchema } from '../checks/registry.ts';
import { type Diagnostic, type Place, throwIfErrors } from '../common/diagnostic.ts';
import { findNode, locate, toPlain } from '../document/json-node.ts';
import { loadScenarios } from './scenarios.ts';
import { readSharedChecks } from './shared-checks.ts';
import type { Project, Scenario } from './types.ts';

/** A check, once for the place where it is written. */
export interface PlacedCheck {
  check: Check;
  /** The names of the scenarios that have it. */
  scenarios: string[];
  locate(keys: (string | number)[]): Place;
}

export interface LoadedChecks {
  scenarios: Scenario[];
  checks: PlacedCheck[];
  warnings: Diagnostic[];
}

/** Like `loadScenarios`, but a project may have only `eval.checks` so far. */
export async function loadChecks(project: Project, names: string[] = [], tags: string[] = []): Promise<LoadedChecks> {
  const has = (key: string): boolean => findNode(project.settings, ['eval', key]) !== undefined;
  if (has('scenarios') || has('include') || !has('checks') || names.length + tags.length > 0) {
    const { scenarios, warnings } = await loadScenarios(project, names, tags);
    return { scenarios, checks: listPlacedChecks(scenarios), warnings };
  }
  const warnings: Diagnostic[] = [];
  const nodes = readSharedChecks(project, warnings).checks;
  throwIfErrors(warnings);
  const checks = nodes.map(
    (node): PlacedCheck => ({
      check: checkSchema.parse(toPlain(node)),
      scenarios: [],
      locate: (keys) => locate(node, keys),
    }),
  );
  return { scenarios: [], checks, warnings };
}

export function listPlacedChecks(scenarios: readonly Scenario[]): PlacedCheck[] {
  const placed = new Map<string, PlacedCheck>();
  for (const scenario of scenarios) {
    for (const [index, check] of scenario.checks.entries()) {
      const locate = (keys: (string | number)[]): Place => scenario.locate(['checks', index, ...keys]);
      const key = JSON.stringify([locate([]), check]);
      if (!placed.has(key)) placed.set(key, { check, scenarios: [], locate });
      placed.get(key)?.scenarios.push(scenario.name);
    }
  }
  return [...placed.values()];
}
