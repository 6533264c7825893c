import { suggestNear } from '../../common/diagnostic.ts';
import type { Mistake, TrialOutline } from '../definition.ts';
import { readRule, suggestMatches } from './rules.ts';

/** Our names and the hosts' own. Others exist, so only a near miss or what looks like a program is taken for a mistake. */
const TOOLS = [
  ...['read', 'write', 'edit', 'shell', 'glob', 'grep', 'skill', 'subagent', 'webfetch', 'websearch'],
  ...['bash', 'task', 'agent', 'patch', 'multiedit', 'list', 'ls', 'lsp', 'todoread', 'todowrite'],
  ...['notebookedit', 'powershell', 'question', 'codesearch', 'batch', 'change'],
];

/** Programs that rules are often about, and that no built-in host has as a tool. */
const PROGRAMS =
  /^(git|gh|np[mx]|pnpm|yarn|bun|node|python3?|pip|uv|pytest|cargo|go|make|docker|curl|wget|rm|sed|cat|find|sudo|jest|vitest|tsc|eslint)$/;

export function findToolMistake(
  text: string,
  { files, isBuiltIn }: TrialOutline,
  negate: boolean,
): Omit<Mistake, 'keys'> | undefined {
  const name = readRule(text).name.toLowerCase();
  const known = [...TOOLS, ...files.flatMap((path) => /\/tools?\/([^/]+)\.[jt]s$/.exec(path)?.[1] ?? [])];
  if (!isBuiltIn || known.includes(name)) return undefined;
  if (PROGRAMS.test(name)) {
    return {
      code: 'unknown-tool',
      message: `"${name}" is a program, and no host reports it as a tool.`,
      next: suggestMatches(name),
      refused: true,
    };
  }
  return findUnknownName(
    'tool',
    name,
    known,
    negate,
    /^[a-z]+$/.test(text) ? `For a program: ${suggestMatches(name).replace('Write', 'write')}` : undefined,
  );
}

export function findUnknownName(
  key: string,
  name: string,
  known: string[],
  negate: boolean,
  hint?: string,
): Omit<Mistake, 'keys'> | undefined {
  const next = known.includes(name) ? undefined : (suggestNear(name, known) ?? hint);
  const message = `No ${key} is known as "${name}". If it is misspelt, this check always ${negate ? 'passes' : 'fails'}.`;
  return next ? { code: `unknown-${key}`, message, next } : undefined;
}
