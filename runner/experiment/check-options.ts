import { setMaxListeners } from 'node:events';
import { z } from 'zod';
import { error, InputError } from '../common/diagnostic.ts';
import type { EvalOptions } from './options.ts';

const text = z.string().regex(/\S/, 'It must not be empty');
const count = z.int().min(1);

const optionsSchema = z
  .strictObject({
    path: z.string(),
    scenario: z.array(z.string()).min(1),
    trials: count.max(1000),
    host: text,
    model: text,
    concurrency: count.max(256),
    maxSessions: count,
    maxCost: z.number().positive(),
    label: text.refine((label) => !['latest', 'previous'].includes(label), 'That word already names a run'),
    out: text,
    against: text,
    resume: text,
    shard: z.strictObject({ index: count, count }).refine((shard) => shard.index <= shard.count, 'index exceeds count'),
    isolate: z.boolean(),
    keep: z.boolean(),
    signal: z.instanceof(AbortSignal),
    onEvent: z.custom<EvalOptions['onEvent']>((value) => typeof value === 'function', 'It must be a function'),
  } satisfies Record<keyof EvalOptions, z.ZodType>)
  .partial();

/** Holds a program's options to the bounds of the CLI's flags. A misspelt cap must not go unnoticed: it costs money. */
export function checkOptions(options: unknown): EvalOptions {
  const parsed = optionsSchema.safeParse(options);
  if (!parsed.success) {
    throw new InputError(
      parsed.error.issues.map(({ path, message }) =>
        error('invalid-options', `${['options', ...path].join('.')}: ${message}`),
      ),
    );
  }
  // Each trial in flight listens, so they get a signal of their own rather than make the caller's warn of a leak.
  const signal = AbortSignal.any(parsed.data.signal ? [parsed.data.signal] : []);
  setMaxListeners(0, signal);
  return { ...parsed.data, signal };
}
