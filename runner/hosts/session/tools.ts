import { sep } from 'node:path';
import { nameTool, readTarget, targetsPath } from '../../schema/transcript.ts';

/** A call in the terms that all hosts share. A path in the sandbox is given from its root. */
export function describeCall(
  name: string,
  input: unknown,
  sandbox: string,
  told?: string,
): { tool: string; target?: string } {
  const tool = nameTool(name);
  const target = told ?? readTarget(tool, input);
  if (target === undefined) return { tool };
  if (tool === 'skill') return { tool, target: target.trim().replace(/^\//, '') };
  const isInside = targetsPath(tool) && target.startsWith(sandbox + sep);
  return { tool, target: isInside ? target.slice(sandbox.length + 1) : target };
}
