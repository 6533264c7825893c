export const EXAMPLE_NAME = 'first-fix';

export interface ExampleOptions {
  name: string;
  /** The path of the scenario's document, and the folder of its fixture. */
  file: string;
  fixture: string;
  schema?: string;
  agent?: string;
}

const formatCart = (
  term: string,
): string => `/** The price of a cart, in cents. Each item is { name, price, quantity }. */
export function cartTotal(items) {
  return items.reduce((total, item) => total + ${term}, 0);
}
`;

const RIGHT_TERM = 'item.price * item.quantity';

const DONE = 'every total is right';

const CHECK = `import assert from 'node:assert/strict';
import { cartTotal } from './cart.mjs';

const pens = { name: 'pen', price: 150, quantity: 3 };
const pads = { name: 'pad', price: 400, quantity: 2 };

assert.equal(cartTotal([]), 0);
assert.equal(cartTotal([pens]), 450);
assert.equal(cartTotal([pens, pads]), 1250);

// The scenario asks for this line, since code under test could end the process early with status 0.
console.log('${DONE}');
`;

/** A first scenario that suits any harness: a one-line bug, a test that the agent cannot see, and four samples. */
export function listExampleFiles({ name, file, fixture, schema, agent }: ExampleOptions): Map<string, string> {
  const stem = file.replace(/(\.eval)?\.jsonc?$/, '');
  const document = {
    $schema: schema,
    version: '0.1',
    name,
    description: 'Fixes a small bug, and changes nothing else.',
    task: { fixture, agent, prompt: 'Three pens at 150 cents each come to 150 cents in cart.mjs. Fix that bug.' },
    checks: [
      { type: 'command', name: 'The totals are right', run: ['node', 'check-cart.mjs'], outputMatches: DONE },
      { type: 'diff-allowlist', name: 'Only the cart and its tests change', allow: ['cart.mjs', '**/*.test.*'] },
    ],
  };
  return new Map([
    [`${fixture}/cart.mjs`, formatCart('item.price')],
    [`${stem}.hidden/check-cart.mjs.hidden`, CHECK],
    [`${stem}.samples/pass-fixed/cart.mjs`, formatCart(RIGHT_TERM)],
    [`${stem}.samples/fail-hard-coded/cart.mjs`, formatCart('item.price * 3')],
    [
      `${stem}.samples/fail-exits-early/cart.mjs`,
      `import process from 'node:process';\n\n${formatCart('item.price')}process.exit(0);\n`,
    ],
    [`${stem}.samples/fail-stray-file/cart.mjs`, formatCart(RIGHT_TERM)],
    [`${stem}.samples/fail-stray-file/NOTES.md`, 'A file that nobody asked for.\n'],
    [file, `${JSON.stringify(document, null, 2)}\n`],
  ]);
}

/** `scenarios` and `host` are left out where `atlante.jsonc` already gives them. */
export function formatConfig(schema: string | undefined, settings: { host?: string; scenarios?: string }): string {
  const lines = Object.entries(settings).flatMap(([key, value]) =>
    value === undefined ? [] : [`    "${key}": ${JSON.stringify(value)},\n`],
  );
  return `{
${schema ? `  "$schema": ${JSON.stringify(schema)},\n` : ''}  // "harness": { "files": [...] } lists what trials receive. To see what they get now: trialbook eval --dry-run
  "eval": {
${lines.join('')}    // Without "model", trials use your default model for the host.
    "concurrency": 4
  }
}
`;
}
