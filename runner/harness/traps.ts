import { suggestNear } from '../project/near.ts';
import type { Scenario } from '../project/types.ts';
import { isNativeHost } from '../schema/atlante.ts';
import type { Check } from '../schema/check.ts';
import { type Diagnostic, error, warning } from '../schema/diagnostic.ts';
import type { FileContent } from '../schema/files.ts';
import { isGlob, matchesGlob } from '../schema/glob.ts';
import { isWithin } from '../schema/safe-path.ts';

interface Trap {
  code: string;
  message: string;
  next: string;
  /** From the check to the value at fault. */
  keys: (string | number)[];
  /** It is certainly a mistake, and so an error. */
  refused?: boolean;
}

/** Our names and the hosts' own. Others exist, so only a near miss or what looks like a program is taken for a mistake. */
const TOOLS = [
  ...['read', 'write', 'edit', 'shell', 'glob', 'grep', 'skill', 'subagent', 'webfetch', 'websearch'],
  ...['bash', 'task', 'agent', 'patch', 'multiedit', 'list', 'ls', 'lsp', 'todoread', 'todowrite'],
  ...['notebookedit', 'powershell', 'question', 'codesearch', 'batch'],
];

const BRACES = /\{([^{}]*,[^{}]*)\}/;

/** Finds checks that are valid but cannot do what their author meant, before trials are spent on them. */
export function findTraps(scenarios: Scenario[], harness: readonly FileContent[], host: string): Diagnostic[] {
  return scenarios.flatMap(({ checks, fixtureFiles, locate }) => {
    const files = [...fixtureFiles, ...harness.map(({ path }) => path)];
    return checks.flatMap((check, index) =>
      [...findPathTraps(check, files), ...findSearchTraps(check), ...findToolTraps(check, files, host)].map(
        ({ code, message, next, keys, refused }) =>
          (refused ? error : warning)(code, message, { at: locate(['checks', index, ...keys]), next }),
      ),
    );
  });
}

function findPathTraps(check: Check, files: string[]): Trap[] {
  if (check.type === 'diff-allowlist') {
    return check.allow.flatMap((path, index) => {
      const trap = findAllowTrap(path, check.allow, files);
      return trap ? { ...trap, keys: ['allow', index] } : [];
    });
  }
  if (!('path' in check) || !(isGlob(check.path) || BRACES.test(check.path)) || isThere(check.path, files)) return [];
  const message = `"${check.type}" takes "${check.path}" as one plain path, and never looks at what that glob matches.`;
  const next = /absent|unchanged/.test(check.type)
    ? 'Name each file, or list what may change in a "diff-allowlist".'
    : 'Name each file, or search with a "command" check such as ["grep", "-rq", "text", "src"].';
  return [{ code: 'glob-in-path', message, next, keys: ['path'], refused: true }];
}

function findAllowTrap(path: string, allow: string[], files: string[]): Omit<Trap, 'keys'> | undefined {
  if (!allow.includes(`${path}/**`) && files.some((file) => file.startsWith(`${path}/`))) {
    const message = `"${path}" is a folder, and allows no change to the files in it.`;
    return { code: 'folder-in-allow', message, next: `Write "${path}/**".` };
  }
  const [braces, choices] = BRACES.exec(path) ?? [];
  const refused = braces !== undefined || /^!|\(.*\|.*\)/.test(path);
  // Brackets are also how web frameworks name files, as in app/[id]/page.tsx.
  const hasClass = /\[!?(\w-\w)+\]|\.\w*\[\w+\]\w*$/.test(path);
  if (!(refused || hasClass) || files.some((file) => matchesGlob(path, file))) return undefined;
  const entries = choices?.split(',').map((choice) => JSON.stringify(path.replace(BRACES, () => choice.trim())));
  const message = `Only *, ** and ? are special in a glob, so the rest of "${path}" is taken as plain text.`;
  const next = entries ? `Write ${entries.join(', ')}.` : 'List each path or glob that may change.';
  return { code: 'unsupported-glob', message, next, refused };
}

function isThere(path: string, files: string[]): boolean {
  return files.some((file) => isWithin(path, file));
}

function findSearchTraps(check: Check): Trap[] {
  if (!('pattern' in check)) return [];
  const trap = { code: 'pattern-is-plain', keys: ['pattern'] };
  if (/^\/[^/]+\/[gim]{1,3}$/.test(check.pattern)) {
    const next = 'Leave out the slashes and the flags, and set "regex", "ignoreCase" or "multiline".';
    return [{ ...trap, message: 'The slashes and flags of this pattern are searched for as text.', next }];
  }
  if (check.regex || !/\\[bsdw](?![a-z])|^\\b|\\[.(]/.test(check.pattern)) return [];
  const message = 'This pattern looks like a regular expression, but is searched for as plain text.';
  return [{ ...trap, message, next: 'Set "regex": true.' }];
}

function findToolTraps(check: Check, files: string[], host: string): Trap[] {
  if (check.type !== 'tool-used' && check.type !== 'skill-used') return [];
  if (!isNativeHost(host)) {
    const message = `The command host "${host}" gives no transcript, so "${check.type}" leaves every trial ungraded.`;
    const next = 'Check its files or its answer instead, or use opencode or claude-code.';
    return [{ code: 'no-transcript', message, next, keys: ['type'] }];
  }
  const [key, name, known] =
    check.type === 'tool-used'
      ? [
          'tool',
          check.tool.toLowerCase(),
          [...TOOLS, ...files.flatMap((path) => /\/tools?\/([^/]+)\.[jt]s$/.exec(path)?.[1] ?? [])],
        ]
      : ['skill', check.skill, files.flatMap((path) => /([^/]+)\/SKILL\.md$/.exec(path)?.[1] ?? [])];
  if (known.includes(name)) return [];
  const isProgram = check.type === 'tool-used' && /^[a-z]+$/.test(check.tool);
  const next = suggestNear(name, known) ?? (isProgram ? 'A program runs through the tool "shell".' : undefined);
  const message = `No ${key} is known as "${name}". If it is misspelt, this check always ${check.negate ? 'passes' : 'fails'}.`;
  return next ? [{ code: `unknown-${key}`, message, next, keys: [key] }] : [];
}
