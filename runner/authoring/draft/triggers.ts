import { join } from 'node:path';
import { fields, string, strings } from '../../common/json.ts';
import { escapePattern } from '../../common/pattern.ts';
import { plural } from '../../common/units.ts';
import { inspect } from '../../disk/disk.ts';
import { isManual, listSkills } from '../../hosts/agent-files.ts';
import { listReadableScenarios } from '../../project/scenarios.ts';
import type { Project } from '../../project/types.ts';
import { listTestedSkills } from '../../schema/stored-scenario.ts';
import { toDocument } from '../import/document.ts';
import { draftTriggers } from '../import/triggers.ts';
import { Layout, toSlug } from '../layout.ts';
import { readHarness } from '../rules.ts';
import { type Brief, closeInstructions, type Review } from './brief.ts';

const MOST_SKILLS = 30;

/** Of each kind, for one skill. */
const REQUESTS = { least: 2, most: 10, chars: 2000 };

const GUIDE = `Write requests that test whether a coding agent loads a skill at the right time. For each skill below, write five requests that should load it, and five near misses: requests that share its words or its subject, and that it is not for. Write them as a user of this project would, with concrete details. Never name the skill, and do not copy its description.`;

const SHAPE =
  '[{ "skill": "release", "fires": ["Cut 2.4.0 and publish it."], "nearMisses": ["What changed in 2.3.0?"] }]';

export async function briefTriggers(project: Project): Promise<Brief> {
  const scenarios = await listReadableScenarios(project);
  const tested = scenarios.flatMap(({ checks }) => listTestedSkills(checks));
  const skills = listSkills(await readHarness(project))
    .filter(
      ({ names, data }) => string(data?.description) && !isManual(data) && !names.some((name) => tested.includes(name)),
    )
    .slice(0, MOST_SKILLS)
    .map(({ names: [name = ''], data }) => ({ name, description: String(data?.description).replace(/\s+/g, ' ') }));
  const listing = skills.map(({ name, description }) => `${name}: ${description}`).join('\n');
  return {
    subject: skills.length > 0 ? `${plural(skills.length, 'skill')} with no trigger test` : undefined,
    instructions: [GUIDE, listing, closeInstructions(SHAPE)].join('\n\n'),
    review: async (answer) =>
      reviewTriggers(
        project,
        new Set(skills.map(({ name }) => name)),
        scenarios.map(({ name }) => name),
        answer,
      ),
  };
}

function reviewTriggers(project: Project, wanted: Set<string>, taken: string[], answer: unknown[]): Review {
  const review: Review = { kept: [], dropped: [], files: [], warnings: [] };
  const layout = new Layout(project);
  for (const item of answer.map((one) => fields(one))) {
    const skill = string(item.skill) ?? 'An item';
    // A request that calls the skill by name, or stands on both sides, tests nothing.
    const naming = new RegExp(
      `[/$]${escapePattern(skill)}\\b|${escapePattern(skill)}\\W{1,2}skill|skill\\W{1,2}${escapePattern(skill)}`,
      'i',
    );
    const all = [item.fires, item.nearMisses].map((side) => [
      ...new Map(strings(side).map((prompt) => [toSlug(prompt), prompt.trim()])).values(),
    ]);
    const [fires = [], quiet = []] = all.map((side, at) =>
      side
        .filter(
          (prompt) =>
            prompt && prompt.length <= REQUESTS.chars && !naming.test(prompt) && !all[1 - at]?.includes(prompt),
        )
        .slice(0, REQUESTS.most),
    );
    const queries = [
      ...fires.map((prompt) => ({ prompt, fires: true })),
      ...quiet.map((prompt) => ({ prompt, fires: false })),
    ];
    const drafts = draftTriggers(toSlug(skill) || 'skill', [skill], queries);
    const isTaken = ({ name }: { name: string }): boolean =>
      taken.some((other) => `${other}-`.startsWith(`${name}-`)) ||
      Boolean(inspect(join(project.root, layout.placeScenario(name).file)));
    const reason = !wanted.delete(skill)
      ? 'no test was asked for a skill of that name'
      : Math.min(fires.length, quiet.length) < REQUESTS.least
        ? `it needs ${REQUESTS.least} requests and ${REQUESTS.least} near misses that do not name it`
        : drafts.some(isTaken) && 'a scenario already has its name';
    if (reason) {
      review.dropped.push({ name: skill, reason });
      continue;
    }
    review.kept.push(
      `${skill}: ${plural(fires.length, 'request')} and ${plural(quiet.length, 'near miss', 'near misses')}`,
    );
    for (const draft of drafts) {
      const { file, stem } = layout.placeScenario(draft.name);
      const document = { ...toDocument(draft, () => undefined), tags: ['drafted', ...(draft.tags ?? [])] };
      const companions = Object.entries(draft.companions ?? {}).map(([end, content]): [string, string | Buffer] => [
        stem + end,
        content,
      ]);
      review.files.push([file, layout.formatScenario(file, document)], ...companions);
      taken.push(draft.name);
    }
    if (review.warnings.length === 0) review.warnings.push(...layout.checkSelected(drafts[0]?.name ?? ''));
  }
  return review;
}
