import { setMaxListeners } from 'node:events';
import { z } from 'zod';
import { error, InputError } from '../common/diagnostic.ts';
import type { CompareOptions } from '../stats/compare.ts';
import type { AblationOptions, EvalOptions } from './options.ts';

const text = z
  .string()
  .regex(/\S/, 'It must not be empty')
  .refine((value) => !value.includes('\0'), 'It must not hold a NUL character');
const count = z.int().min(1);

const margin = z.number().gt(0).lt(1);
const armSchema = z
  .strictObject({ name: text, harness: text, without: z.array(text), host: text, model: text })
  .partial();

const evalSchema = z
  .strictObject({
    path: z.string(),
    scenario: z.array(z.string()).min(1),
    tag: z.array(z.string()).min(1),
    rule: text,
    failed: z.union([z.boolean(), text]),
    affected: z.boolean(),
    trials: count.max(1000),
    host: text,
    model: text,
    concurrency: count.max(256),
    maxSessions: count,
    maxCost: z.number().positive(),
    judge: z.boolean(),
    label: text.refine((label) => !['latest', 'previous'].includes(label), 'That word already names a run'),
    out: text,
    against: text,
    arms: z.array(armSchema).min(1),
    untilSettled: z.boolean(),
    margin,
    resume: text,
    shard: z.strictObject({ index: count, count }).refine((shard) => shard.index <= shard.count, 'index exceeds count'),
    isolate: z.boolean(),
    keep: z.boolean(),
    signal: z.instanceof(AbortSignal),
    onEvent: z.custom<EvalOptions['onEvent']>((value) => typeof value === 'function', 'It must be a function'),
  } satisfies Record<keyof EvalOptions, z.ZodType>)
  .partial();

const ablationSchema = evalSchema
  .omit({ trials: true, against: true, arms: true, untilSettled: true, margin: true, shard: true, affected: true })
  .extend({ file: z.array(text).min(1).optional(), section: z.array(text).min(1).optional(), write: text.optional() });

const compareSchema = z.strictObject({ margin, rule: text, across: z.array(z.enum(['host', 'model'])) }).partial();

/** Holds a program's options to the bounds of the CLI's flags. A misspelt cap must not go unnoticed: it costs money. */
export function checkOptions(options: unknown): EvalOptions {
  return addSignal(parse(evalSchema, options));
}

export function checkAblationOptions(options: unknown): AblationOptions {
  return addSignal(parse(ablationSchema, options));
}

export function checkCompareOptions(options: unknown): CompareOptions {
  return parse(compareSchema, options);
}

function parse<Options>(schema: z.ZodType<Options>, options: unknown): Options {
  const parsed = schema.safeParse(options);
  if (parsed.success) return parsed.data;
  throw new InputError(
    parsed.error.issues.map(({ path, message }) =>
      error('invalid-options', `${['options', ...path].join('.')}: ${message}`),
    ),
  );
}

/** Each trial in flight listens, so they get a signal of their own rather than make the caller's warn of a leak. */
function addSignal<Options extends { signal?: AbortSignal }>(options: Options): Options {
  const signal = AbortSignal.any(options.signal ? [options.signal] : []);
  setMaxListeners(0, signal);
  return { ...options, signal };
}
