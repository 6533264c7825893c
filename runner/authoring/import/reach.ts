import { collectErrors } from '../../common/collect-errors.ts';
import { previewHarness } from '../../harness/load.ts';
import { listSkillNames } from '../../harness/tested-skills.ts';
import type { Project } from '../../project/types.ts';
import { listTestedSkills } from '../../schema/stored-scenario.ts';
import type { Case, Source } from './source.ts';

/**
 * Refuses the cases whose skill trials would not have, since one of them would stop every run. A project that has no
 * skills yet is still being put together, and `eval` says the same to it.
 */
export function dropUnreached(project: Project, sources: Source[]): void {
  const { host } = project.eval;
  const loaded = host ? collectErrors([], () => previewHarness(project, host)) : undefined;
  // A harness with an error may lack any skill, and `validate` names the real cause.
  if (!loaded || loaded.warnings.some(({ severity }) => severity === 'error')) return;
  const known = listSkillNames(loaded.harness.files);
  for (const source of known.size > 0 ? sources : []) {
    const missing = new Set<string>();
    const isReached = ({ checks = [], files }: Omit<Case, 'prompt'>): boolean => {
      const absent = listTestedSkills(checks).filter(
        (name) => !known.has(name) && !files?.keys().some((path) => path.endsWith(`/${name}/SKILL.md`)),
      );
      for (const name of absent) missing.add(name);
      return absent.length === 0;
    };
    source.drafts.push(...source.drafts.splice(0).filter(isReached));
    source.keepCases(isReached);
    for (const name of missing)
      source.refuse(
        `Its cases for the skill "${name}" are left out, because trials would not have that skill.`,
        "Correct the name, or list the skill's folder in harness.plugins, and import again.",
      );
  }
}
