import { sep } from 'node:path';
import { nameTool } from '../../schema/transcript.ts';
import { fields, string } from '../json.ts';

const PATHS = ['file_path', 'filePath', 'notebook_path', 'path'];

/** The parameters that say what a call is about. */
const TARGETS = new Map([
  ['shell', ['command']],
  ['glob', ['pattern']],
  ['grep', ['pattern']],
  ['skill', ['skill', 'name', 'id', 'command']],
  ['subagent', ['subagent_type', 'agent']],
  ['webfetch', ['url']],
  ['websearch', ['query']],
]);

/** A call in the terms that all hosts share. A path in the sandbox is given from its root. */
export function describeCall(
  name: string,
  input: unknown,
  sandbox: string,
  told?: string,
): { tool: string; target?: string } {
  const tool = nameTool(name);
  const target = told ?? (TARGETS.get(tool) ?? PATHS).map((key) => string(fields(input)[key])).find(Boolean);
  if (target === undefined) return { tool };
  if (tool === 'skill') return { tool, target: target.trim().replace(/^\//, '') };
  const isInside = !TARGETS.has(tool) && target.startsWith(sandbox + sep);
  return { tool, target: isInside ? target.slice(sandbox.length + 1) : target };
}
