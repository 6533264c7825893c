import { z } from 'zod';
import { refuseCommandTypos, reportTypo } from '../document/typos.ts';

export const CHECK_TIMEOUT_MS = 120_000;

export const timeoutSchema = z.int().min(1).max(3_600_000);

/** Text that may reach a program's arguments or environment, where the system cannot pass a NUL. */
export const programTextSchema = z
  .string()
  .min(1)
  .superRefine((text, context) => {
    if (!text.includes('\0')) return;
    const next = 'Remove it. For a backslash and a zero, write \\\\0.';
    reportTypo(context, [], { message: 'The text holds a NUL character, which no program can be given', next });
  });

export const argvSchema = z
  .array(z.string())
  .refine((argv) => argv[0] !== '', 'The first item must name the program to run')
  .refine((argv) => !argv.join('').includes('\0'), 'No item can hold a NUL character');

/** A command outside a check: setup, a service or a command host. */
export const commandSchema = argvSchema.superRefine(refuseCommandTypos);

export const variableNameSchema = z.string().regex(/^[A-Za-z_]\w*$/, 'Give the name of a variable, without its value');
