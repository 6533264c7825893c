import { z } from 'zod';
import { messageOf } from '../common/diagnostic.ts';
import { LIMITS } from '../common/limits.ts';
import { safePathSchema } from '../common/path-schema.ts';
import { compilePattern } from '../common/pattern.ts';

const patternOn = (subject: string) =>
  z
    .string()
    .superRefine((pattern, context) => {
      try {
        compilePattern(pattern, '');
      } catch (thrown) {
        context.addIssue(`It is not a valid regular expression: ${messageOf(thrown).split(': ').at(-1)}`);
      }
    })
    .optional()
    .describe(`A regular expression on ${subject}`);

const file = safePathSchema.optional().describe('A file that holds the answer, from the project root');
const times = z.int().min(1).optional().describe('How often it answers before it is used up; always by default');
const listOf = <Entry extends z.ZodType>(entry: Entry) => z.array(entry).max(LIMITS.standInEntries);

const stubSchema = z
  .strictObject({
    matches: patternOn('the arguments, joined by spaces. Without it, any call matches'),
    stdout: z.string().optional(),
    file,
    stderr: z.string().optional(),
    exit: z.int().min(0).max(255).optional().describe('0 by default'),
    times,
  })
  .refine((stub) => stub.stdout === undefined || stub.file === undefined, 'Give "stdout" or "file", not both');

const mockReplySchema = z
  .strictObject({
    matches: patternOn('the input as JSON. Without it, any call matches'),
    text: z.string().optional().describe('{{input.name}} stands for a value of the input'),
    file,
    error: z.union([z.boolean(), z.string()]).optional().describe('Answer with an error: true, or its text'),
    times,
  })
  .refine((reply) => reply.text === undefined || reply.file === undefined, 'Give "text" or "file", not both');

const mockSchema = z.strictObject({
  description: z.string().optional(),
  inputSchema: z
    .looseObject({ type: z.literal('object') })
    .optional()
    .describe('A JSON Schema; any object by default'),
  replies: listOf(mockReplySchema),
});

const programSchema = z
  .string()
  .regex(/^\w[\w.+-]*$/, "A stub has a program's name, with no folder or arguments")
  .refine((name) => !['sh', 'bash', 'zsh', 'env', 'node'].includes(name), 'Hosts need this program themselves')
  .refine((name) => name !== 'git', 'Hosts call git themselves. For a push, make a bare remote in task.setup');

const mcpNameSchema = z
  .string()
  .regex(/^(?!.*__)[A-Za-z\d][\w-]{0,63}$/, 'A name has letters, digits, dashes and single underscores');

/** The keys of a task that stand in for the outside world. */
export const standInKeys = {
  stubs: z
    .record(programSchema, listOf(stubSchema))
    .optional()
    .describe("Programs that come first on the agent's PATH. The first entry that matches answers"),
  mcp: z
    .record(mcpNameSchema, z.record(mcpNameSchema, mockSchema))
    .optional()
    .describe('MCP servers, each with its tools'),
  replies: listOf(
    z.strictObject({
      matches: patternOn('what the agent asked, in any case. Without it, any text with a question mark matches'),
      text: z.string().trim().min(1),
    }),
  )
    .optional()
    .describe('What the user answers when the agent asks. Each is used once'),
};

export type StandIns = z.output<z.ZodObject<typeof standInKeys>>;

/** The entries that have their answer in a file, each with the keys that lead to it in a scenario. */
export function listAnswerFiles({ stubs = {}, mcp = {} }: StandIns): { path: string; keys: (string | number)[] }[] {
  const lists = [
    ...Object.entries(stubs).map(([program, entries]) => ({ keys: ['stubs', program], entries })),
    ...Object.entries(mcp).flatMap(([server, tools]) =>
      Object.entries(tools).map(([tool, { replies }]) => ({
        keys: ['mcp', server, tool, 'replies'],
        entries: replies,
      })),
    ),
  ];
  return lists.flatMap(({ keys, entries }) =>
    entries.flatMap(({ file: path }, at) => (path === undefined ? [] : { path, keys: ['task', ...keys, at, 'file'] })),
  );
}
