import { readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fields, string } from '../../common/json.ts';
import { plural } from '../../common/units.ts';
import { inspect } from '../../disk/disk.ts';
import { readDocument } from '../../document/document.ts';
import { toPlain } from '../../document/json-node.ts';
import { squeeze } from '../../hosts/session/given.ts';
import { listReadableScenarios } from '../../project/scenarios.ts';
import type { Project, Scenario } from '../../project/types.ts';
import { readOverlay } from '../../sandbox/fixture.ts';
import { Layout } from '../layout.ts';
import { type Brief, closeInstructions, type Review } from './brief.ts';

const MOST_TASKS = 20;
const FIX_CHARS = 6000;
const ENDING = '-symptom';

/** A shorter line of a fix may as well be ordinary words. */
const TELLING_CHARS = 20;

const GUIDE = `Each task below was made from a commit of this project. Its prompt is the commit's message, which often says how to fix the problem. Write it again as the issue that a user would have filed before the fix: what they did, what happened, and what they expected. Do not say where the fault lies or how to mend it, and quote no line of the fix. Do name every new function, option or message that a user of the code would have to know.`;

const SHAPE = '[{ "scenario": "the name of the task", "prompt": "When I …, I get …, but I expect …" }]';

export async function briefPrompts(project: Project): Promise<Brief> {
  const all = await listReadableScenarios(project);
  const layout = new Layout(project);
  const isFree = (name: string): boolean =>
    !all.some((other) => other.name === name) && !inspect(join(project.root, layout.placeScenario(name).file));
  const mined = all
    .filter((scenario) => scenario.tags?.includes('commit') && readFix(scenario) && isFree(rename(scenario)))
    .slice(0, MOST_TASKS);
  const tasks = mined.map(
    (scenario) =>
      `## ${scenario.name}\n\nPrompt:\n${scenario.task.prompt}\n\nFix:\n${readFix(scenario).slice(0, FIX_CHARS)}`,
  );
  return {
    subject: mined.length > 0 ? plural(mined.length, 'mined prompt') : undefined,
    instructions: [GUIDE, ...tasks, closeInstructions(SHAPE)].join('\n\n'),
    review: async (answer) =>
      reviewPrompts(layout, new Map(mined.map((scenario) => [scenario.name, scenario])), answer),
  };
}

/** Each becomes a scenario of its own, with the same checks, samples and hidden files. */
function reviewPrompts(layout: Layout, wanted: Map<string, Scenario>, answer: unknown[]): Review {
  const review: Review = { kept: [], dropped: [], files: [], warnings: [] };
  for (const item of answer.map((one) => fields(one))) {
    const [asked, prompt] = [string(item.scenario) ?? 'An item', string(item.prompt)?.trim() ?? ''];
    const scenario = wanted.get(asked);
    const reason = scenario ? findFault(scenario, prompt) : 'no prompt was asked for a scenario of that name';
    if (!scenario || reason) {
      review.dropped.push({ name: asked, reason: reason ?? '' });
      continue;
    }
    wanted.delete(asked);
    const name = rename(scenario);
    const { file, stem } = layout.placeScenario(name);
    const { $schema: _schema, ...written } = fields(toPlain(readDocument(scenario.file)));
    const tags = ['drafted', ...(scenario.tags ?? []).filter((tag) => tag !== 'commit')];
    review.kept.push(name);
    review.files.push([
      file,
      layout.formatScenario(file, { ...written, name, tags, task: { ...fields(written, 'task'), prompt } }),
    ]);
    for (const folder of [dirname(scenario.samples[0]?.path ?? ''), scenario.hidden ?? []].flat())
      for (const { path, content } of readOverlay(folder))
        review.files.push([`${stem}.${basename(folder).split('.').at(-1)}/${path}`, content]);
  }
  return review;
}

function findFault(scenario: Scenario, prompt: string): string | undefined {
  if (prompt.length < TELLING_CHARS || squeeze(prompt) === squeeze(scenario.task.prompt)) return 'it has no new prompt';
  const fix = readFix(scenario);
  const old = squeeze(fix.replace(/^\+.*/gm, ''));
  const given = (fix.match(/(?<=^\+(?!\+\+ )).*/gm) ?? []).find((line) => {
    const text = squeeze(line);
    return text.length >= TELLING_CHARS && /[=(;{]/.test(text) && !old.includes(text) && squeeze(prompt).includes(text);
  });
  return given && `it gives away a line of the fix: ${given.trim()}`;
}

function readFix({ samples }: Scenario): string {
  const sample = samples.find(({ expect, kind }) => expect === 'pass' && kind === 'patch');
  return sample ? readFileSync(sample.path, 'utf8') : '';
}

function rename({ name }: Scenario): string {
  return name.slice(0, 100 - ENDING.length) + ENDING;
}
