import { join } from 'node:path';
import { collectErrors } from '../../common/collect-errors.ts';
import { type Diagnostic, error } from '../../common/diagnostic.ts';
import { isWithin } from '../../common/safe-path.ts';
import { readDocument } from '../../document/document.ts';
import { findNode } from '../../document/json-node.ts';
import { parseFields } from '../../hosts/files.ts';
import { findHostFiles } from '../../hosts/registry.ts';
import type { Scenario } from '../../project/types.ts';
import type { FileContent } from '../../schema/files.ts';
import { MANIFEST } from './find.ts';

/** A fixture's hooks must not run, and a host has one switch for all hooks. The plugin would be graded without its own. */
export function checkHooks(scenarios: Scenario[], harness: FileContent[], host: string): Diagnostic[] {
  const { plugins, optional } = findHostFiles(host);
  const hasHooks = ({ path, content }: FileContent): boolean =>
    path.endsWith('/hooks/hooks.json') || (path.endsWith(`/${MANIFEST}`) && 'hooks' in parseFields(content.toString()));
  if (!plugins || !harness.some((file) => isWithin(plugins, file.path) && hasHooks(file))) return [];
  const places = optional.flatMap(([place]) => (harness.some(({ path }) => path === place) ? [] : place));
  return scenarios.flatMap(({ root, task: { fixture }, fixtureFiles }) =>
    places.flatMap((place) => {
      if (typeof fixture !== 'string' || !fixtureFiles.includes(place)) return [];
      const hooks = findNode(
        collectErrors([], () => readDocument(join(root, fixture, place))),
        ['hooks'],
      );
      const message = `The fixture's ${place} has hooks, and turning them off would turn off the plugin's too.`;
      const next = 'Remove "hooks" from it. The hooks of a fixture never run in a trial.';
      return hooks ? error('fixture-collision', message, { at: hooks.at, next }) : [];
    }),
  );
}
