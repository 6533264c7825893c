import { suggestNear } from '../project/near.ts';
import type { Scenario } from '../project/types.ts';
import { isNativeHost } from '../schema/atlante.ts';
import type { Check } from '../schema/check.ts';
import { type Diagnostic, warning } from '../schema/diagnostic.ts';
import { isGlob } from '../schema/glob.ts';
import type { LoadedHarness } from './assemble.ts';

interface Trap {
  code: string;
  message: string;
  next: string;
  /** From the check to the value at fault. */
  keys: (string | number)[];
}

/** Our names and the hosts' own. Others exist, so only a near miss of these is taken for a mistake. */
const TOOLS = [
  ...['read', 'write', 'edit', 'shell', 'glob', 'grep', 'skill', 'subagent', 'webfetch', 'websearch'],
  ...['bash', 'task', 'agent', 'patch', 'multiedit', 'list', 'ls', 'lsp', 'todoread', 'todowrite'],
];

/** Warns of checks that are valid but cannot do what their author meant, before trials are spent on them. */
export function findTraps(scenarios: Scenario[], { harness }: LoadedHarness, host: string): Diagnostic[] {
  return scenarios.flatMap(({ checks, fixtureFiles, locate }) => {
    const files = [...fixtureFiles, ...harness.files.map(({ path }) => path)];
    return checks.flatMap((check, index) =>
      [...findPathTraps(check, files), ...findToolTraps(check, files, host)].map(({ code, message, next, keys }) =>
        warning(code, message, { at: locate(['checks', index, ...keys]), next }),
      ),
    );
  });
}

function findPathTraps(check: Check, files: string[]): Trap[] {
  if (check.type === 'file-absent' && isGlob(check.path) && !files.includes(check.path)) {
    const message = `"file-absent" takes "${check.path}" as one plain path, so it passes whatever matches that glob.`;
    const next = 'Name each file, or list what may change in a "diff-allowlist".';
    return [{ code: 'glob-in-path', message, next, keys: ['path'] }];
  }
  if (check.type !== 'diff-allowlist') return [];
  return check.allow.flatMap((path, index) => {
    if (check.allow.includes(`${path}/**`) || !files.some((file) => file.startsWith(`${path}/`))) return [];
    const message = `"${path}" is a folder, and allows no change to the files in it.`;
    return { code: 'folder-in-allow', message, next: `Write "${path}/**".`, keys: ['allow', index] };
  });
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
      ? ['tool', check.tool.toLowerCase(), TOOLS]
      : ['skill', check.skill, files.flatMap((path) => /([^/]+)\/SKILL\.md$/.exec(path)?.[1] ?? [])];
  const next = known.includes(name) ? undefined : suggestNear(name, known);
  const message = `No ${key} is known as "${name}". If it is misspelt, this check always ${check.negate ? 'passes' : 'fails'}.`;
  return next ? [{ code: `unknown-${key}`, message, next, keys: [key] }] : [];
}
