import { basename, dirname } from 'node:path';
import { collectErrors } from '../../common/collect-errors.ts';
import { type Fields, fields, readBoolean, string } from '../../common/json.ts';
import { formatList, plural } from '../../common/units.ts';
import { readDocument } from '../../document/document.ts';
import type { JsonNode } from '../../document/json-node.ts';
import { findNode, findText, itemsOf, membersOf, toPlain } from '../../document/json-node.ts';
import { isManual } from '../../hosts/agent-files.ts';
import { toSlug } from '../layout.ts';
import { ASSERTS, CRITERIA, convertCriteria, OUTCOME } from './criteria.ts';
import { addNamedFiles, readInputs } from './inputs.ts';
import { createServerTest, findSkill, type Skill } from './skill.ts';
import { type Case, type CheckInput, NEEDS_MCP, PARTIAL, type Source } from './source.ts';
import type { Query } from './triggers.ts';
import { draftTriggers } from './triggers.ts';

// Each key of a case, in all the spellings that public suites use.
const PROMPT = ['prompt', 'question', 'query', 'task'];
const NAME = ['name', 'eval_name', 'slug', 'id', 'eval_id'];
const TRIGGER = ['should_trigger', 'expected_trigger'];
const EXPECTED = ['expected_skill', 'expect_skill', 'expectedSkill'];
const KNOWN = [...PROMPT, ...NAME, ...OUTCOME, ...CRITERIA, ...TRIGGER, 'description', 'tags', 'files', ...EXPECTED];
const LISTS = ['evals', 'cases', 'queries'];
const TWO_LISTS = ['should_trigger', 'should_not_trigger'];

/** `expected` is the skill that it should load, where it names one. */
type SkillQuery = Query & { expected?: string };

/** A file of cases, with what they share. */
interface Suite {
  source: Source;
  skill?: Skill;
  /** Where the paths of its files may start. */
  folders: string[];
  needsServer(text: string): boolean;
}

/** Reads skill-creator's cases or a trigger set. Any other JSON has no cases, unless it was `isNamed` by the user. */
export function readCaseList(source: Source, root: string, isNamed: boolean): void {
  const isUsual = isNamed || /^(evals|eval[-_]queries|trigger.*)\.json$/.test(basename(source.path));
  source.cases = 0;
  const document = collectErrors(isUsual ? source.refusals : [], () => readDocument(source.path));
  if (!document || findNode(document, ['version'])?.value === '0.1') return;
  const hasPrompt = (item: JsonNode): boolean => pickText(item, PROMPT) !== undefined;
  const inner = LISTS.flatMap((key) => itemsOf(findNode(document, [key])));
  const isOne = hasPrompt(document) && !inner.some(hasPrompt);
  const listed = isOne || Array.isArray(document.value) ? itemsOf(document) : inner;
  const paired = (isOne ? [] : TWO_LISTS).flatMap((key, index) =>
    itemsOf(findNode(document, [key])).map((item) => ({
      prompt: findText(item, []) ?? pickText(item, PROMPT) ?? '',
      fires: index === 0,
    })),
  );
  const isCase = (item: JsonNode): boolean =>
    hasPrompt(item) && (isUsual || [...OUTCOME, ...CRITERIA, ...TRIGGER].some((key) => membersOf(item).has(key)));
  const queries: SkillQuery[] = paired.filter(({ prompt }) => prompt);
  if (!listed.some(isCase) && queries.length === 0) {
    // What a run of the cases gave is no further case.
    const parts = [...membersOf(document)].flatMap(([key, part]) => (key === 'results' ? [] : part));
    source.cases = [document, ...parts].flatMap(itemsOf).filter(hasPrompt).length;
    if (Array.isArray(document.value) && listed.length === 0 && isUsual) source.skipped = 'It is empty.';
    else if (source.cases > 0 && !isNamed) source.skipped = 'Its cases are in a format that Trialbook does not read.';
    else if (isUsual) {
      source.cases ||= listed.length;
      source.refuse(
        'It has no case with a prompt.',
        'A case has "prompt" and "expectations", or "query" and "should_trigger".',
      );
    }
    return;
  }
  source.cases = listed.length + queries.length;
  const skill = findSkill(source.path, pickText(document, ['skill_name', 'skill'])?.trim(), root);
  if (!isOne && !Array.isArray(document.value))
    source.noteOtherKeys(fields(toPlain(document)), [...LISTS, ...TWO_LISTS, 'skill_name', 'skill', '$schema']);
  const above = dirname(dirname(source.path));
  const folders = [...new Set([skill?.folder ?? above, above]), dirname(source.path), root];
  const suite = { source, skill, folders, needsServer: createServerTest(skill) };
  const cases: Case[] = [];
  for (const [index, item] of listed.entries()) {
    const [prompt, own] = [pickText(item, PROMPT), fields(toPlain(item))];
    // A case that says no more than that no skill is expected is a query.
    const isBare = EXPECTED.some((key) => own[key] === null) && convertCriteria(own).checks.length === 0;
    const [fires, label] = [isBare ? false : readTrigger(own), pickText(item, NAME) ?? String(index + 1)];
    const isQuery = Object.keys(own).every((key) => [...TRIGGER, ...EXPECTED].includes(key) || !asserts(own, key));
    source.noteOtherKeys(own, KNOWN);
    if (prompt === undefined) source.refuse(`Case ${label} has no prompt.`, 'Give it a "prompt".', item.at);
    else if (fires !== undefined && isQuery) queries.push({ prompt, fires, expected: readExpected(own, skill) });
    else cases.push(...readCase(suite, item, { name: toSlug(label) || String(index + 1), prompt }));
  }
  const name = toSlug(skill?.name ?? basename(source.path, '.json')) || 'skill';
  if (cases.length > 0) source.drafts.push({ name, tags: [name], cases });
  else if (queries.length > 0) source.format = 'triggers';
  addQueries(suite, name, queries);
  if (skill && isManual(skill.data)) dropUncalled(source, skill);
}

/** The model can load such a skill only once the user has written its command. Any other prompt would test the bare model. */
function dropUncalled(source: Source, { name }: Skill): void {
  const isCall = ({ prompt }: Case): boolean => ['/', ':', '$'].some((sign) => prompt.includes(sign + name));
  if (source.drafts.every(({ cases }) => cases?.every(isCall))) return;
  source.keepCases(isCall);
  source.refuse(
    'Its skill has "disable-model-invocation", so the cases whose prompts do not call it are left out.',
    "Begin each prompt with the skill's command, such as /skill or /plugin:skill, and import again.",
  );
}

/** A set for no one skill must keep quiet all of those that its other queries name. */
function addQueries({ source, skill }: Suite, name: string, queries: SkillQuery[]): void {
  const firing = Map.groupBy(
    queries.filter(({ fires }) => fires),
    ({ expected }) => expected || skill?.name,
  );
  const named = [...firing.keys()].flatMap((one) => one ?? []);
  for (const one of named) source.drafts.push(...draftTriggers(toSlug(one) || name, [one], firing.get(one) ?? []));
  const [quiet, silenced] = [queries.filter(({ fires }) => !fires), skill ? [skill.name] : named];
  if (silenced.length > 0) source.drafts.push(...draftTriggers(name, silenced, quiet));
  if (firing.has(undefined) || (silenced.length === 0 && quiet.length > 0))
    source.refuse(
      'It does not say which skill its queries are for.',
      'Move it into the skill\'s evals/ folder, or add "skill_name".',
    );
}

function readCase(
  { source, skill, folders, needsServer }: Suite,
  item: JsonNode,
  start: Pick<Case, 'name' | 'prompt'>,
): Case[] {
  const own = fields(toPlain(item));
  const { checks, lost, isLoosened } = convertCriteria(own);
  const loads = listLoads(own, skill);
  if ([...checks, ...loads].every(({ scored }) => scored === false)) {
    source.refuse(`Case ${start.name} has no criteria, so nothing could grade it.`, 'Give it "expectations".', item.at);
    return [];
  }
  const files = readInputs(source, item, start.prompt, folders);
  if (!files) return [];
  addNamedFiles(source, start.prompt, files, folders);
  const dropped = Object.keys(own).filter((key) => !KNOWN.includes(key) && asserts(own, key));
  if (lost > 0)
    source.notes.add(`Case ${start.name} loses ${plural(lost, 'assertion')} with no text, and is tagged "${PARTIAL}".`);
  if (isLoosened) source.notes.add('What else an assertion has, such as a pattern, is given to the judge and not run.');
  if (dropped.length > 0)
    source.notes.add(`A case that has ${formatList(dropped.map((key) => `"${key}"`))} is tagged "${PARTIAL}".`);
  const isServed = needsServer(JSON.stringify({ ...own, files: undefined }));
  if (isServed)
    source.notes.add(
      `Cases that seem to need an MCP server are tagged "${NEEDS_MCP}". Mock it in task.mcp, or their trials may fail.`,
    );
  const tags = [
    ...itemsOf(findNode(item, ['tags'])).flatMap(({ value }) => toSlug(String(value)) || []),
    ...(lost + dropped.length > 0 ? [PARTIAL] : []),
    ...(isServed ? [NEEDS_MCP] : []),
  ];
  return [
    {
      ...start,
      description: pickText(item, ['description', ...OUTCOME]),
      tags: tags.length > 0 ? tags : undefined,
      files,
      checks: [...checks, ...loads],
    },
  ];
}

/** Whether skills should load is scored only where the case says so outright, since an arm without them cannot pass. */
function listLoads(item: Fields, skill: Skill | undefined): CheckInput[] {
  const fires = readTrigger(item);
  const expected = readExpected(item, skill);
  const own = skill?.name ?? expected;
  const isQuiet = fires === undefined ? EXPECTED.some((key) => key in item) && !expected : !fires;
  const wanted = isQuiet ? (expected === own ? '' : expected) : expected || own;
  const shown = (name: string): object => ({ name, scored: false });
  return [
    ...(isQuiet && own
      ? [
          {
            type: 'skill-used' as const,
            skill: own,
            negate: true,
            ...(fires === undefined && shown('The skill does not load')),
          },
        ]
      : []),
    ...(wanted ? [{ type: 'skill-used' as const, skill: wanted, ...(!fires && shown('The skill loads')) }] : []),
  ];
}

/** The skill that a case names, or nothing. */
function readExpected(item: Fields, skill: Skill | undefined): string {
  const written = EXPECTED.map((key) => string(item[key])?.trim()).find(Boolean) ?? '';
  // A catalogue may have put its own prefix before the skill's name.
  return skill?.name.endsWith(`-${written}`) ? skill.name : written;
}

function asserts(item: Fields, key: string): boolean {
  const isEmpty = [item[key] ?? []].flat().every((value) => value === '');
  return !isEmpty && (CRITERIA.includes(key) || (!OUTCOME.includes(key) && ASSERTS.test(key)));
}

function readTrigger(item: Fields): boolean | undefined {
  return TRIGGER.map((key) => readBoolean(item[key])).find((value) => value !== undefined);
}

function pickText(item: JsonNode, keys: string[]): string | undefined {
  const values = keys.map((key) => findNode(item, [key])?.value);
  return values
    .flatMap((value) => (typeof value === 'string' || typeof value === 'number' ? String(value) : []))
    .find((text) => text.trim() !== '');
}
