import { basename, dirname, join, relative } from 'node:path';
import { attempt } from '../../common/attempt.ts';
import { findPathFault, normalizePath } from '../../common/safe-path.ts';
import { plural } from '../../common/units.ts';
import { inspect } from '../../disk/disk.ts';
import { readDocument } from '../../document/document.ts';
import { splitFrontMatter } from '../../document/front-matter.ts';
import type { JsonNode } from '../../document/json-node.ts';
import { findNode, findText, itemsOf, membersOf, toPlain } from '../../document/json-node.ts';
import { toSlug } from '../layout.ts';
import { readBoolean } from './graders.ts';
import { type Case, type CheckInput, PARTIAL, readText, type Source } from './source.ts';
import type { Query } from './triggers.ts';
import { draftTriggers } from './triggers.ts';

// Each key of a case, in all the spellings that public suites use.
const PROMPT = ['prompt', 'question', 'query'];
const NAME = ['name', 'eval_name', 'id'];
const OUTCOME = ['expected_output', 'ground_truth'];
const CRITERIA = ['expectations', 'assertions', 'expected_behavior'];
const TRIGGER = ['should_trigger', 'expected_trigger'];
const KNOWN = [...PROMPT, ...NAME, ...OUTCOME, ...CRITERIA, ...TRIGGER, 'description', 'files', 'expected_skill'];
const LISTS = ['evals', 'cases', 'queries'];
const TWO_LISTS = ['should_trigger', 'should_not_trigger'];

interface Skill {
  name: string;
  folder?: string;
}

/** Reads skill-creator's cases or a trigger set. Any other JSON gives nothing, unless it was `isNamed` by the user. */
export function readCaseList(source: Source, root: string, isNamed: boolean): void {
  const isUsual = isNamed || /^(evals|eval[-_]queries|trigger.*)\.json$/.test(basename(source.path));
  const document = attempt(isUsual ? source.refusals : [], () => readDocument(source.path));
  if (!document || findNode(document, ['version'])?.value === '0.1') return;
  const listed = Array.isArray(document.value)
    ? document.value
    : LISTS.flatMap((key) => itemsOf(findNode(document, [key])));
  const paired = TWO_LISTS.flatMap((key, index) =>
    itemsOf(findNode(document, [key])).map((item) => ({
      prompt: findText(item, []) ?? pickText(item, PROMPT) ?? '',
      fires: index === 0,
    })),
  );
  const isCase = (item: JsonNode): boolean =>
    pickText(item, PROMPT) !== undefined &&
    (isUsual || [...OUTCOME, ...CRITERIA, ...TRIGGER].some((key) => membersOf(item).has(key)));
  if (!listed.some(isCase) && !paired.some(({ prompt }) => prompt)) {
    if (isUsual)
      source.refuse(
        'It has no case with a prompt.',
        'A case has "prompt" and "expectations", or "query" and "should_trigger".',
      );
    return;
  }
  const skill = findSkill(source.path, findText(document, ['skill_name'])?.trim() || undefined, root);
  source.noteOtherKeys(Object.fromEntries([...membersOf(document)].map(([key]) => [key, true])), [
    ...LISTS,
    ...TWO_LISTS,
    'skill_name',
    '$schema',
  ]);
  const queries: Query[] = paired.filter(({ prompt }) => prompt);
  const cases: Case[] = [];
  for (const [index, item] of listed.entries()) {
    const [prompt, fires] = [pickText(item, PROMPT), readTrigger(item)];
    const label = pickText(item, NAME) ?? String(index + 1);
    source.noteOtherKeys({ ...(membersOf(item).size > 0 && (toPlain(item) as object)) }, KNOWN);
    if (prompt === undefined) source.refuse(`Case ${label} has no prompt.`, 'Give it a "prompt".', item.at);
    else if (fires !== undefined && listCriteria(item).length === 0) queries.push({ prompt, fires });
    else cases.push(...readCase(source, item, { name: toSlug(label) || String(index + 1), prompt }, skill, root));
  }
  const name = toSlug(skill?.name ?? basename(source.path, '.json')) || 'skill';
  if (cases.length > 0) source.drafts.push({ name, tags: [name], cases });
  else if (queries.length > 0) source.format = 'triggers';
  if (skill) source.drafts.push(...draftTriggers(name, skill.name, queries));
  else if (queries.length > 0)
    source.refuse(
      'It does not say which skill its queries are for.',
      'Move it into the skill\'s evals/ folder, or add "skill_name".',
    );
}

function readCase(
  source: Source,
  item: JsonNode,
  start: Pick<Case, 'name' | 'prompt'>,
  skill: Skill | undefined,
  root: string,
): Case[] {
  const written = listCriteria(item);
  const outcome = pickText(item, OUTCOME);
  const stated = written.flatMap(
    (node) => findText(node, [])?.trim() || (pickText(node, ['text', 'description']) ?? []),
  );
  const criteria = stated.length > 0 || !outcome ? stated : [`The work fits this description of success: ${outcome}`];
  const files = readInputs(source, item, [skill?.folder ?? dirname(dirname(source.path)), dirname(source.path), root]);
  if (criteria.length === 0)
    source.refuse(`Case ${start.name} has no criteria, so nothing could grade it.`, 'Give it "expectations".', item.at);
  if (criteria.length === 0 || !files) return [];
  const isPartial = stated.length < written.length;
  if (isPartial)
    source.notes.add(
      `Case ${start.name} loses ${plural(written.length - stated.length, 'assertion')} with no text, and is tagged "${PARTIAL}".`,
    );
  if (written.some((node) => membersOf(node).has('type')))
    source.notes.add('An assertion\'s "type" is dropped: the judge decides its text.');
  const [wanted, fires] = [pickText(item, ['expected_skill']) ?? skill?.name, readTrigger(item)];
  const loads: CheckInput[] = !wanted
    ? []
    : [
        {
          type: 'skill-used',
          skill: wanted,
          ...(fires === undefined ? { name: 'The skill loads', scored: false } : !fires && { negate: true }),
        },
      ];
  const judged = criteria.map(
    (criterion): CheckInput => ({ type: 'judge', criterion, on: ['answer', 'diff', 'transcript'] }),
  );
  return [
    {
      ...start,
      description: pickText(item, ['description']) ?? outcome,
      tags: isPartial ? [PARTIAL] : undefined,
      files,
      checks: [...judged, ...loads],
    },
  ];
}

/** Each keeps the path that is written, since the prompt may quote it. Undefined if one is missing. */
function readInputs(source: Source, item: JsonNode, folders: string[]): Map<string, Buffer> | undefined {
  const files = new Map<string, Buffer>();
  for (const entry of itemsOf(findNode(item, ['files']))) {
    const typed = findText(entry, []) ?? pickText(entry, ['path', 'name']) ?? '';
    const path = findPathFault(typed) ? '' : normalizePath(typed);
    const content = findText(entry, ['content']);
    const isAnswer = (folder: string) => (other: string) => join(folder, other) === source.path;
    const found = !path
      ? undefined
      : content === undefined
        ? folders
            .values()
            .map((folder) => source.readTree(folder, path, isAnswer(folder)))
            .find(({ size }) => size > 0)
        : new Map([[path, Buffer.from(content)]]);
    if (!found) {
      source.refuse(
        `A case needs the file "${typed}", which is not there.`,
        'Write its path from the skill\'s folder, without "..".',
        entry.at,
      );
      return undefined;
    }
    for (const [name, bytes] of found) files.set(name, bytes);
  }
  return files;
}

/** The skill that the file lies in, or else the one that it names, or else the one that its folder is named after. */
function findSkill(file: string, named: string | undefined, root: string): Skill | undefined {
  const above = [dirname(file), dirname(dirname(file)), dirname(dirname(dirname(file)))];
  const folder = above.find((path) => inspect(join(path, 'SKILL.md')));
  if (folder) {
    const declared = folder === root ? splitFrontMatter(readText(join(folder, 'SKILL.md'))).fields?.name : undefined;
    return { name: String(declared ?? basename(folder)), folder };
  }
  const name = named ?? above.map((path) => basename(path)).find((part) => !/^(evals?|tests?|triggers?)$/.test(part));
  const home = [...above, root]
    .flatMap((path) => ['skills', '.claude/skills', '.agents/skills', ''].map((place) => join(path, place, name ?? '')))
    .find((path) => inspect(join(path, 'SKILL.md')));
  // A folder's name is only a guess, unless the suite lies apart from any project.
  return name &&
    (named || home || (basename(dirname(file)) === 'evals' && relative(root, dirname(dirname(file))) !== ''))
    ? { name, folder: home }
    : undefined;
}

function listCriteria(item: JsonNode): JsonNode[] {
  return CRITERIA.flatMap((key) => itemsOf(findNode(item, [key])));
}

function readTrigger(item: JsonNode): boolean | undefined {
  return TRIGGER.map((key) => readBoolean(findNode(item, [key])?.value)).find((value) => value !== undefined);
}

function pickText(item: JsonNode, keys: string[]): string | undefined {
  const values = keys.map((key) => findNode(item, [key])?.value);
  return values
    .flatMap((value) => (typeof value === 'string' || typeof value === 'number' ? String(value) : []))
    .find((text) => text.trim() !== '');
}
