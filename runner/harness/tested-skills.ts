import { dirname } from 'node:path';
import { type Diagnostic, error } from '../common/diagnostic.ts';
import { formatList } from '../common/units.ts';
import { listPrefixes } from '../disk/disk.ts';
import { listSkills } from '../hosts/agent-files.ts';
import type { Scenario } from '../project/types.ts';
import type { FileContent } from '../schema/files.ts';
import { listTestedSkills } from '../schema/stored-scenario.ts';

/** A host also offers a slash command as a skill. A skill inside another is only one of its files. */
export function listSkillNames(files: FileContent[]): Set<string> {
  const commands = files.flatMap(({ path }) => /\/commands\/(?:.+\/)?([^/]+)\.md$/.exec(path)?.[1] ?? []);
  const skills = listSkills({ files });
  const folders = new Set(skills.map(({ path }) => dirname(path)));
  const outer = skills.filter(({ path }) => listPrefixes(dirname(path)).filter((one) => folders.has(one)).length < 2);
  return new Set([...outer.flatMap(({ names }) => names), ...commands]);
}

/** Refuses imported cases whose skill a trial would lack, since they would be graded without the thing that they test. */
export function checkTestedSkills(scenarios: Scenario[], harness: FileContent[]): Diagnostic[] {
  const imported = scenarios.filter(({ tags }) => tags?.includes('imported'));
  const known = listSkillNames(imported.length > 0 ? harness : []);
  const lacking = imported.flatMap((scenario) =>
    listTestedSkills(scenario.checks)
      .filter(
        (skill) => !known.has(skill) && !scenario.fixtureFiles.some((path) => path.endsWith(`/${skill}/SKILL.md`)),
      )
      .map((skill) => ({ skill, scenario })),
  );
  return [...Map.groupBy(lacking, ({ skill }) => skill)].map(([skill, group]) =>
    error(
      'skill-not-in-harness',
      `Trials would not have the skill "${skill}", which is tested by ${formatList(group.map(({ scenario }) => scenario.name))}.`,
      {
        at: group[0]?.scenario.locate([]),
        next: "List the skill's folder in harness.plugins, or leave those scenarios out.",
      },
    ),
  );
}
