import type { Diagnostic } from '../../common/diagnostic.ts';
import { LIMITS } from '../../common/limits.ts';
import { formatBytes } from '../../common/units.ts';
import { parseDocument } from '../../document/document.ts';
import { checkNode } from '../../document/problems.ts';
import { expandCases } from '../../project/cases.ts';
import { scenarioSchema } from '../../project/scenario-schema.ts';
import type { Case, Draft, Source } from './source.ts';

/** A draft as the content of a scenario's file. `placeFixture` gives the folder for a scenario's files, if it has any. */
export function toDocument(
  { name, description, tags = [], task, budget, checks, cases, files }: Draft,
  placeFixture: (scenario: string, files: Case['files']) => string | undefined,
): object {
  return {
    name,
    description,
    tags: [...new Set(['imported', ...tags])],
    task: task && { fixture: placeFixture(name, files), ...task },
    budget,
    checks,
    cases: cases?.map(({ files: inputs, checks: own, ...item }) => ({
      ...item,
      fixture: placeFixture(`${name}-${item.name}`, inputs),
      checks: own,
    })),
  };
}

/** One scenario that cannot be read would stop every command of the project, so it is refused and never written. */
export function dropInvalid(source: Source): void {
  for (const draft of source.drafts.splice(0)) {
    const fault = findFault(draft);
    if (fault === undefined) source.drafts.push(draft);
    else source.refuse(`It would not be a valid scenario. ${fault}`, 'Correct it, and import again.');
  }
}

function findFault(draft: Draft): string | undefined {
  const text = JSON.stringify(
    { version: '0.1', ...toDocument(draft, (name, files) => (files?.size ? `eval/fixtures/${name}` : undefined)) },
    null,
    2,
  );
  if (Buffer.byteLength(text) > LIMITS.documentBytes)
    return `Its file would be over ${formatBytes(LIMITS.documentBytes)}.`;
  const faults: Diagnostic[] = [];
  for (const document of expandCases(parseDocument('', text), faults))
    faults.push(...checkNode(scenarioSchema, document, '').diagnostics);
  return faults[0]?.message;
}
