import { type Fields, fields, number, readBoolean, string } from '../../common/json.ts';
import type { CheckInput } from './source.ts';

/** How the documentation of `claude plugin eval` matches a skill, or a skill's bare name. */
const SKILL_IDIOM = /^(?:"skill"\\s\*:\\s\*"(?:\(\?:\[\\w-\]\+:\)\?)?([\w:-]+)"|([\w:-]+))$/;

const REQUIRED = new Map<unknown, string[]>([
  ['regex', ['pattern']],
  ['tool_used', ['tool']],
  ['tool_order', ['before', 'after']],
  ['file_exists', ['path']],
]);

const EVIDENCE = {
  last_message: ['answer'],
  trace: ['answer', 'transcript'],
  files: ['diff'],
  mock_calls: ['transcript'],
} as const;

/** The checks that do a grader's job, or why there are none. */
export function convertGrader(grader: Fields): CheckInput[] | string {
  const lacking = REQUIRED.get(grader.type)?.find((key) => (grader[key] ?? '') === '');
  if (lacking) return `it has no "${lacking}"`;
  const odd = ['min', 'max'].find((key) => (grader[key] ?? '') !== '' && readNumber(grader[key]) === undefined);
  if (odd) return `"${odd}" is ${JSON.stringify(grader[odd])}, not a count`;
  switch (grader.type) {
    case 'regex':
      return convertRegex(grader);
    case 'tool_used':
      return [convertUse(grader)];
    case 'tool_order':
      return convertOrder(grader);
    case 'file_exists':
      return convertExists(grader);
    case 'llm':
      return convertRubric(grader);
    default:
      return `no check does what "${grader.type}" does`;
  }
}

function convertRegex({ pattern, flags, match = 'contains', target = 'last_message' }: Fields): CheckInput[] | string {
  if (match !== 'contains' && match !== 'not_contains') return 'no check counts matches';
  const search = {
    pattern: String(pattern),
    regex: true,
    flags: string(flags),
    ...(match === 'not_contains' && { negate: true }),
  };
  const path = string(fields(target).path);
  if (path) return [{ type: 'file-contains', path, ...search }];
  return target === 'last_message' ? [{ type: 'answer-contains', ...search }] : `no check searches "${target}"`;
}

function convertExists({ path, exists = true }: Fields): CheckInput[] | string {
  const isWanted = readBoolean(exists);
  if (isWanted === undefined) return `"exists" is ${JSON.stringify(exists)}, not true or false`;
  return [{ type: isWanted ? 'file-exists' : 'file-absent', added: [String(path)] }];
}

function convertUse(grader: Fields): CheckInput {
  const [min, max] = [readNumber(grader.min) ?? 1, readNumber(grader.max)];
  const skill = readSkill(grader);
  const bounds = min === 0 && max === 0 ? { negate: true } : min === 1 && max === undefined ? {} : { min, max };
  if (skill && !('min' in bounds)) return { type: 'skill-used', skill, ...bounds };
  return { type: 'tool-used', tool: String(grader.tool), inputMatches: string(grader.input_match), ...bounds };
}

/** Both were called, and the first of one precedes the first of the other. Only one side can be matched by its input. */
function convertOrder(grader: Fields): CheckInput[] | string {
  const [first = {}, second = {}] = [grader.before, grader.after].map((side) =>
    typeof side === 'string' ? { tool: side } : fields(side),
  );
  const use = (side: Fields) => ({
    type: 'tool-used' as const,
    tool: String(side.tool),
    inputMatches: string(side.input_match),
  });
  if (!second.input_match) return [{ ...use(first), before: { tool: String(second.tool) } }, use(second)];
  if (!first.input_match) return [{ ...use(second), before: { tool: String(first.tool) }, negate: true }, use(second)];
  return 'no check orders two calls by their inputs';
}

function convertRubric({ criteria, focus = 'last_message' }: Fields): CheckInput[] | string {
  if (!string(criteria)) return 'it has no criteria';
  const criterion = `The work passes by this rubric:\n${String(criteria).trim()}`;
  const path = string(fields(focus).path);
  if (path) return [{ type: 'judge', criterion, on: [], paths: [path] }];
  if (!Object.hasOwn(EVIDENCE, String(focus))) return `the judge cannot be shown "${focus}"`;
  return [{ type: 'judge', criterion, on: [...EVIDENCE[focus as keyof typeof EVIDENCE]] }];
}

function readSkill({ tool, input_match: pattern }: Fields): string | undefined {
  const [, quoted, bare] = (tool === 'Skill' && SKILL_IDIOM.exec(string(pattern) ?? '')) || [];
  return quoted ?? bare;
}

/** YAML may have it in quotation marks. */
export function readNumber(value: unknown): number | undefined {
  return number(string(value) ? Number(value) : value);
}
