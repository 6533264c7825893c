import { posix } from 'node:path';
import { error, InputError } from '../../common/diagnostic.ts';
import { escapePattern } from '../../common/pattern.ts';
import { decodeText } from '../../common/text.ts';
import { formatList } from '../../common/units.ts';
import { splitFrontMatter } from '../../document/front-matter.ts';
import type { Scenario } from '../../project/types.ts';
import { createSkillFinder } from '../../rules/instruction-files.ts';
import type { FileContent, Harness } from '../../schema/files.ts';
import { listPrompts } from '../../schema/scenario.ts';
import { listParts } from '../../schema/stored-scenario.ts';
import type { RunLocation } from '../../store/runs.ts';
import type { ScenarioInputs } from '../../trial/inputs.ts';
import type { Selection } from '../options.ts';
import type { ArmSettings } from '../settings.ts';
import { readSkillUse, type SkillUse } from './loaded-skills.ts';
import { NothingToRun } from './nothing.ts';

type Arm = Pick<ArmSettings, 'host' | 'model'> & { harness: Harness; inputs: ScenarioInputs[] };

interface ChangedSkill {
  /** Its folder's name, and the one that it gives itself. */
  names: string[];
  /** What the model reads before it chooses has changed. */
  isDescribedAnew: boolean;
  /** The skills that mention it, and so may lead to it. Undefined if text that is always loaded does. */
  leads?: string[];
}

/** When in doubt, a scenario runs. Throws `NothingToRun` if none does. */
export function selectAffected(arms: Arm[], location: RunLocation): Selection {
  const [base, ...candidates] = arms as [Arm, ...Arm[]];
  if (candidates.length === 0) {
    const next = 'Add --against <ref>, or two or more --arm.';
    throw new InputError(error('invalid-experiment', '--affected needs something to compare with', { next }));
  }
  const files = arms.flatMap(({ harness }) => harness.files);
  const paths = [...new Set(candidates.flatMap(({ harness }) => listChanged(base.harness.files, harness.files)))];
  const isAlike = candidates.every(({ host, model }) => host.name === base.host.name && model === base.model);
  if (isAlike && paths.length === 0) throw new NothingToRun('The harnesses are the same, so there is nothing to run.');
  const general = isAlike ? findGeneralChange(paths, base.harness.files, files) : 'the arms differ in host or model';
  if (general)
    return { reached: base.inputs.map(({ scenario }) => ({ scenario: scenario.name, why: general })), leftOut: [] };

  const findSkill = createSkillFinder(files);
  const skills = [...new Set(paths.flatMap((path) => findSkill(path) ?? []))].map((folder) =>
    describeSkill(folder, arms),
  );
  const known = new Set(files.flatMap(({ path }) => posix.basename(findSkill(path) ?? '') || []));
  const uses = readSkillUse(location, base.inputs);
  const selection: Selection = { reached: [], leftOut: [] };
  for (const { scenario } of base.inputs) {
    const why = skills
      .map((skill) => findReach(skill, scenario, uses.get(scenario.name) as SkillUse, known))
      .find(Boolean);
    if (why) selection.reached.push({ scenario: scenario.name, why });
    else selection.leftOut.push(scenario.name);
  }
  if (selection.reached.length > 0) return selection;
  const subject = formatList(skills.map(({ names }) => names[0] ?? ''));
  throw new NothingToRun(`No scenario names or has loaded ${subject}, so nothing was run and the change is untested.`);
}

function listChanged(before: readonly FileContent[], after: readonly FileContent[]): string[] {
  const [old, now] = [before, after].map((files) => new Map(files.map((file) => [file.path, file])));
  return [...new Set([...before, ...after].map(({ path }) => path))].filter((path) => {
    const [one, other] = [old?.get(path), now?.get(path)];
    return !one || !other?.content.equals(one.content) || one.executable !== other.executable;
  });
}

/** Why the change reaches every scenario, if it does. */
function findGeneralChange(paths: string[], base: readonly FileContent[], files: FileContent[]): string | undefined {
  const findSkill = createSkillFinder(files);
  const others = files.filter(({ path }) => findSkill(path) === undefined);
  for (const path of paths) {
    const folder = findSkill(path);
    if (!folder) return `${path} is no part of a skill, so any trial may get it`;
    const [name, inner] = [posix.basename(folder), path.slice(posix.dirname(folder).length + 1)];
    if (!base.some((file) => file.path === `${folder}/SKILL.md`))
      return `${name} is a new skill, which any trial may load`;
    const user = others.find(({ content }) => content.includes(inner));
    if (user) return `${user.path} refers to ${path}`;
  }
  return undefined;
}

function describeSkill(folder: string, arms: Arm[]): ChangedSkill {
  const heads = arms.map(({ harness }) => {
    const file = harness.files.find(({ path }) => path === `${folder}/SKILL.md`);
    const text = file && decodeText(file.content);
    // Without front matter, a host describes a skill by its text.
    return text && (text.slice(0, text.length - splitFrontMatter(text).body.length) || text);
  });
  const declared = heads.flatMap((head) => /^name:\s*["']?([\w.-]+)/m.exec(head ?? '')?.[1] ?? []);
  const names = [...new Set([posix.basename(folder), ...declared])];
  const files = arms.flatMap(({ harness }) => harness.files);
  const findSkill = createSkillFinder(files);
  const leads = files
    .filter(
      ({ path, content }) => path.endsWith('.md') && findSkill(path) !== folder && mentions(content.toString(), names),
    )
    .map(({ path }) => posix.basename(findSkill(path) ?? ''));
  return { names, isDescribedAnew: new Set(heads).size > 1, leads: leads.includes('') ? undefined : leads };
}

function findReach(skill: ChangedSkill, scenario: Scenario, use: SkillUse, known: Set<string>): string | undefined {
  const { task, tags = [] } = scenario;
  const [name] = skill.names;
  const checks = scenario.checks.flatMap(listParts);
  const skillChecks = checks.filter((check) => check.type === 'skill-used');
  if (skill.isDescribedAnew && (task.stopAtSkill || skillChecks.length > 0))
    return `it tests which skill loads, and the description of ${name} changed`;
  // Its sessions end before any skill's text can have an effect.
  if (task.stopAtSkill) return undefined;
  if (mentions(JSON.stringify([listPrompts(task).map((text) => text.split(/\s/)), tags, checks]), skill.names))
    return `it names ${name}`;
  if (skill.names.some((one) => use.loaded.has(one))) return `it has loaded ${name}`;
  if (use.seen > 0) return undefined;
  const own = [
    ...skillChecks.flatMap((check) => (check.negate ? [] : check.skill)),
    ...tags,
    /^\/(\S+)/.exec(task.prompt)?.[1] ?? '',
  ]
    .map((word) => word.replace(/^.+:/, ''))
    .filter((word) => known.has(word));
  const isForOthers = own.length > 0 && own.every((other) => skill.leads?.includes(other) === false);
  return isForOthers ? undefined : `no stored trial shows whether it loads ${name}`;
}

function mentions(text: string, names: string[]): boolean {
  return new RegExp(`(?<![\\w-])(${names.map(escapePattern).join('|')})(?![\\w-])`, 'i').test(text);
}
