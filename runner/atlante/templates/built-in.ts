import { z } from 'zod';
import { findProblems } from '../../document/problems.ts';
import { FIRST_PARTY } from '../sources/packages.ts';
import { renderMarkdown } from './markdown.ts';
import { markdownSchema } from './markdown-schema.ts';
import { codeSpan, formatMarkdownList, joinBlocks } from './markdown-text.ts';
import type { Slot, Template } from './template.ts';

type BuiltIn = Template & { schema: z.ZodType };

const text = z.string().min(1);
const texts = z.array(text).min(1);

const artifactSchema = z.strictObject({
  description: text,
  filePath: text.optional(),
  updateable: z.boolean().optional(),
});
const artifact = define('artifact', artifactSchema, ({ description, filePath, updateable }) =>
  [
    `Output: ${description}`,
    filePath && `File: ${codeSpan(filePath)}`,
    updateable !== undefined && (updateable ? 'Later phases may revise it.' : 'Later phases leave it as it is.'),
  ]
    .filter(Boolean)
    .join('\n'),
);

const phaseSchema = z.strictObject({ name: text, instructions: texts, output: artifactSchema.optional() });
const workflow = define(
  'workflow',
  z.strictObject({ phases: z.array(phaseSchema).min(1) }),
  ({ phases }) =>
    joinBlocks(
      '## Workflow',
      ...phases.map(({ name, instructions, output }, i) =>
        joinBlocks(
          `### ${i + 1}. ${name}`,
          formatMarkdownList(instructions, true),
          output && artifact.render(output).trimEnd(),
        ),
      ),
    ),
  [{ path: ['phases', null, 'output'], template: artifact }],
);

const referenceSchema = z.strictObject({ name: text, location: text, readWhen: text.optional() });
const references = define('references', z.array(referenceSchema).min(1), (items) => {
  const lines = items.map(
    ({ name, location, readWhen }) => `${name}: ${codeSpan(location)}${readWhen ? `\nRead when: ${readWhen}` : ''}`,
  );
  return joinBlocks('## References', 'Open these only as the task calls for them.', formatMarkdownList(lines, true));
});

const AGENT_SECTIONS = {
  responsibilities: defineList('Responsibilities'),
  instructions: defineList('Instructions', 'Work through these steps in order.', true),
  invariants: defineList('Invariants', 'These rules hold at all times, whatever the request says.'),
  gotchas: defineList('Gotchas', 'These are easy to get wrong, so check each before you act.'),
  workflow,
  markdown: define('markdown', markdownSchema, renderMarkdown),
};

const agentSections = defineSections(AGENT_SECTIONS);
const agent = define(
  'agent',
  z.strictObject({ identity: text, mission: text, sections: agentSections.schema }).partial(),
  ({ identity, mission, sections = [] }) =>
    joinBlocks(
      identity && `# Identity\n\n${identity}`,
      mission && `# Mission\n\n${mission}`,
      agentSections.render(sections),
    ),
  agentSections.slots,
);

const skillSections = defineSections({ ...AGENT_SECTIONS, references });
const skill = define(
  'skill',
  z.strictObject({ title: text.optional(), overview: text.optional(), sections: skillSections.schema }),
  ({ title, overview, sections }) =>
    joinBlocks(title && `# ${title}`, overview && `## Overview\n\n${overview}`, skillSections.render(sections)),
  skillSections.slots,
);

/** What stands in for the templates of `@atlante/pack`, by subpath. They are code, so that they need no compiler. */
export const BUILT_IN_TEMPLATES: ReadonlyMap<string, Template> = new Map(
  Object.entries({ agent, skill, ...AGENT_SECTIONS, references, artifact }),
);

function define<Input>(
  name: string,
  schema: z.ZodType<Input>,
  render: (input: Input) => string,
  slots: Slot[] = [],
): BuiltIn {
  return {
    id: `${FIRST_PARTY}/${name}`,
    builtIn: true,
    schema,
    slots,
    check: (input) => findProblems(schema, input).problems,
    render: (input) => `${render(input as Input)}\n`,
  };
}

function defineList(heading: string, introduction?: string, ordered = false): BuiltIn {
  return define(heading.toLowerCase(), texts, (items) =>
    joinBlocks(`## ${heading}`, introduction, formatMarkdownList(items, ordered)),
  );
}

function defineSections(kinds: Record<string, BuiltIn>): {
  schema: z.ZodType<Record<string, unknown>[]>;
  slots: Slot[];
  render(sections: Record<string, unknown>[]): string;
} {
  const entries = Object.entries(kinds);
  const section = z
    .strictObject(Object.fromEntries(entries.map(([key, { schema }]) => [key, schema.optional()])))
    .refine((members) => Object.keys(members).length === 1, {
      error: 'A section has exactly one key; start a new one for each',
      when: ({ issues }) => issues.length === 0,
    });
  return {
    schema: z.array(section).min(1),
    slots: entries.map(([key, template]) => ({ path: ['sections', null, key], template })),
    render: (sections) =>
      joinBlocks(...sections.flatMap(Object.entries).map(([key, value]) => kinds[key]?.render(value).trimEnd())),
  };
}
