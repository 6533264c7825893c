import type { Fields } from '../../common/json.ts';
import { formatCommand } from '../../common/units.ts';

interface PermissionRequest {
  tool_input: { file_path?: string; command?: string };
  permission_suggestions?: { directories?: string[] }[];
}

/**
 * Claude Code asks before any write to files such as .npmrc or .husky/, whatever its rules allow. This hook says yes
 * inside the sandbox, as the user would. What a rule denies never reaches it. `hasAskRules` says that the project itself
 * wants a person for something.
 */
export function describeApproval(sandbox: string, hasAskRules: boolean): Fields {
  const command = formatCommand([process.execPath, '-e', `(${approve})(process.argv[1], ${hasAskRules})`, sandbox]);
  return { PermissionRequest: [{ matcher: 'Write|Edit|Bash', hooks: [{ type: 'command', command }] }] };
}

/** Runs as a program of its own, so it can use nothing else of this file. Silence leaves the request denied. */
function approve(sandbox: string, hasAskRules: boolean): void {
  const { existsSync, readFileSync, realpathSync } = process.getBuiltinModule('node:fs');
  const { basename, dirname, join } = process.getBuiltinModule('node:path');
  const locate = (path: string): string =>
    existsSync(path) ? realpathSync(path) : join(locate(dirname(path)), basename(path));
  const request: PermissionRequest = JSON.parse(readFileSync(0, 'utf8'));
  const { tool_input: input, permission_suggestions: suggestions } = request;
  // There are no suggestions when the project's own rule asks for a person.
  if (!suggestions) return;
  // A command comes with the folder that it writes to, unless there is more than one reason to ask.
  const targets = input.file_path ? [input.file_path] : suggestions.flatMap(({ directories = [] }) => directories);
  const places = targets.map(locate);
  if (!places.every((place) => `${place}/`.startsWith(`${locate(sandbox)}/`))) return;
  if (places.length === 0) {
    // A rule may be among the reasons, and only the command's words tell whether it leaves the trial's folder.
    if (suggestions.length > 0 || hasAskRules || input.command === undefined) return;
    const words = input.command.replaceAll(`${dirname(sandbox)}/`, '').replaceAll('/dev/null', '');
    if (/(^|[\s=<>'"])\/|\.\.(\/|\s|$)/.test(words)) return;
  }
  // The settings hold the project's rules.
  if (/\.claude\/settings/.test([...targets, ...places, input.command].join(' '))) return;
  const decision = { behavior: 'allow' };
  console.log(JSON.stringify({ hookSpecificOutput: { hookEventName: 'PermissionRequest', decision } }));
}
