import { findCheckMistakes } from '../checks/mistakes.ts';
import { type Diagnostic, error, warning } from '../common/diagnostic.ts';
import { findHost } from '../hosts/registry.ts';
import type { Scenario } from '../project/types.ts';
import type { FileContent } from '../schema/files.ts';
import { listPlacedParts } from '../schema/stored-scenario.ts';

/** Finds checks that are valid but cannot do what their author meant, before trials are spent on them. */
export function findMistakes(scenarios: Scenario[], harness: readonly FileContent[], host: string): Diagnostic[] {
  const { title = '', lacks: { tools = {} } = {} } = findHost(host) ?? {};
  return scenarios.flatMap(({ checks, fixtureFiles, locate }) => {
    const files = [...fixtureFiles, ...harness.map(({ path }) => path)];
    return listPlacedParts(checks).flatMap(([check, place]) =>
      findCheckMistakes(check, { files, isBuiltIn: !host || title !== '', lacks: { host: title, tools } }).map(
        ({ code, message, next, keys, refused }) =>
          (refused ? error : warning)(code, message, { at: locate([...place, ...keys]), next }),
      ),
    );
  });
}
