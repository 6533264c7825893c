import { z } from 'zod';
import { findPathFault, normalizePath, RESERVED } from './safe-path.ts';

/** A relative path that stays inside its root. It parses to forward slashes with no `./`. */
export const safePathSchema = definePath(RESERVED);

/** The same for a check, which may look at what was installed. */
export const sandboxPathSchema = definePath(['.git']);

function definePath(reserved: string[]): z.ZodString {
  return z
    .string()
    .superRefine((path, context) => {
      const fault = findPathFault(path, reserved);
      if (fault) context.addIssue({ code: 'custom', message: `The path ${JSON.stringify(path)} ${fault}` });
    })
    .overwrite(normalizePath);
}
