import { expect, test } from 'vitest';
import { createAtlante, listFindings, REVIEWER, render, template } from '../project/support.ts';

const ECHO = template('echo', '{{#each this}}{{@key}}={{this}};{{/each}}');

test('values fill the description, texts and keys in one pass, and other braces stay', async () => {
  const { a } = await render(
    createAtlante(
      {
        values: { x: 'top', again: '{{values.x}} $&', 'my-dir': '{{sys.cwd.basename}}', constructor: 'c' },
        agents: {
          a: {
            $template: './echo',
            description: 'In {{ values.my-dir }}',
            values: { x: 'own' },
            '{{values.x}}': '{{values.again}} {{values.constructor}} {{other}} {{valuesx}} {{sys.cwd.basename}}',
          },
        },
      },
      ECHO,
    ),
  );
  expect(a.description).toBe('In here');
  expect(a.text).toBe('own={{values.x}} $& c {{other}} {{valuesx}} {{sys.cwd.basename}};');
});

test('instances chain, and a binding lays its fields and nulls over them', async () => {
  const prompts = await render(
    createAtlante(
      { agents: { short: './child', long: { $instance: './child', b: null, list: [3], values: { v: 'long' } } } },
      {
        ...ECHO,
        'echo/instance.jsonc': { description: 'Base.', values: { v: 'base' }, a: '{{values.v}}', b: 1, list: [1, 2] },
        'child/instance.jsonc': { $instance: '../echo', b: 2 },
      },
    ),
  );
  expect(prompts.short).toMatchObject({ description: 'Base.', text: 'a=base;b=2;list=1,2;' });
  expect(prompts.long.text).toBe('a=long;list=3;');
});

test('an object over an inherited string drops the locator, and over an object keeps it', async () => {
  const prompts = await render(
    createAtlante(
      {
        extends: './base',
        agents: { a: REVIEWER, b: { x: 2 }, c: { $instance: null, $template: './echo', description: 'C' } },
      },
      {
        ...ECHO,
        'echo/instance.jsonc': { description: 'D.', x: 1, y: 1 },
        'base/atlante.jsonc': { agents: { a: '../echo', b: { $instance: '../echo' }, c: { $instance: '../echo' } } },
      },
    ),
  );
  expect(Object.values(prompts).map(({ text }) => text)).toEqual(['# Identity\n\nYou review code.\n', 'x=2;y=1;', '']);
});

test.each([
  ['invalid-value-reference atlante.jsonc#/agents/a/identity', { ...REVIEWER, identity: '{{values.toString}}' }],
  ['invalid-value-reference atlante.jsonc#/agents/a/identity', { ...REVIEWER, identity: '{{values.v.x}}' }],
  [
    'invalid-value-reference atlante.jsonc#/agents/a/mission',
    { ...REVIEWER, mission: '{{values.v}}', values: { v: null } },
  ],
  [
    'invalid-value-reference atlante.jsonc#/agents/a/{{values.v}}',
    { $template: './echo', description: 'D', x: 1, '{{values.v}}': 2 },
  ],
  ['non-string-value atlante.jsonc#/agents/a/values/n', { ...REVIEWER, values: { n: 1 } }],
  ['unknown-system-variable atlante.jsonc#/agents/a/values/n', { ...REVIEWER, values: { n: '{{sys.home}}' } }],
  ['invalid-resolved-input atlante.jsonc#/agents/a', { identity: 'No description.' }],
  ['invalid-resolved-input atlante.jsonc#/agents/a/template', { ...REVIEWER, template: './echo' }],
  ['invalid-resolved-input atlante.jsonc#/agents/a/model', { ...REVIEWER, model: 'x' }],
  ['invalid-resolved-input wrong/instance.jsonc#/identity', './wrong'],
  ['conflicting-selectors atlante.jsonc#/agents/a/$template', { $template: './echo', $instance: './loop' }],
  ['missing-target atlante.jsonc#/agents/a', './echo'],
  ['missing-target atlante.jsonc#/agents/a/$template', { $template: './loop' }],
  ['missing-effective-template bare/instance.jsonc#', './bare'],
  ['malformed-jsonc broken/instance.jsonc#', './broken'],
  ['resource-cycle loop/instance.jsonc#/$instance', './loop'],
  ['ready-made-absent atlante.jsonc#/agents/a', '@atlante/pack/atlante'],
])('%s (%#)', async (finding, a) => {
  const files = {
    ...ECHO,
    'loop/instance.jsonc': { $instance: './' },
    'bare/instance.jsonc': { description: 'D.' },
    'broken/instance.jsonc': '{',
    'wrong/instance.jsonc': { $template: '@atlante/pack/agent', description: 'D.', identity: 7 },
  };
  expect(await listFindings(createAtlante({ values: { v: 'x' }, agents: { a } }, files))).toEqual([finding]);
});

test.each(['Reviewer', 'a--b', '../x', 'a'.repeat(65)])('the id %s is refused, not adjusted', async (id) => {
  const [finding] = await listFindings(createAtlante({ agents: { [id]: REVIEWER } }));
  expect(finding).toMatch(/^materialization-invalid-id /);
});
