const TEST = (name, call, value) =>
  `import assert from 'node:assert';\nimport { test } from 'node:test';\nimport * as cart from '../cart.js';\ntest('${name}', () => assert.equal(cart.${call}, ${value}));\n`;
const total = (term) => `export const total = (items) => items.reduce((sum, item) => sum + ${term}, 0);\n`;
const FIXED = total('item.price * item.quantity');
const SHIPPING = 'export const shippingCost = (amount) => (amount >= 5000 ? 0 : 499);\n';

/** A small project's commits, the oldest first: two are fixes with tests, and each other one falls short in its own way. */
export const HISTORY = [
  [
    'Start the shop',
    {
      'package.json': { type: 'module', scripts: { test: 'node --test' } },
      'cart.js': total('item.price'),
      'test/empty.test.js': TEST('empty', 'total([])', 0),
      'AGENTS.md': 'Cents.\n',
      '.gitignore': 'node_modules\n',
    },
  ],
  [
    'Count the quantity in a total\n\nSigned-off-by: Test <test@example.org>',
    {
      'cart.js': FIXED,
      'test/quantity.test.js': TEST('quantity', 'total([{ price: 2, quantity: 3 }])', 6),
      'AGENTS.md': 'Use cents.\n',
    },
  ],
  ['Describe the shop', { 'README.md': 'A shop.\n' }],
  ['Test one item', { 'test/one.test.js': TEST('one', 'total([{ price: 2, quantity: 1 }])', 2) }],
  ['Tidy the cart', { 'cart.js': `// The cart.\n${FIXED}`, 'test/empty.test.js': TEST('no items', 'total([])', 0) }],
  [
    'Begin on tax',
    { 'cart.js': `// The cart, soon with tax.\n${FIXED}`, 'test/tax.test.js': TEST('tax', 'tax(100)', 20) },
  ],
  [
    'Ship large orders free',
    { 'cart.js': `${FIXED}${SHIPPING}`, 'test/shipping.test.js': TEST('shipping', 'shippingCost(5000)', 0) },
  ],
];

export async function commitAll(project, history) {
  await project.git('init');
  for (const [message, files] of history) {
    project.write(files);
    await project.git('add', '--', ...Object.keys(files));
    await project.git('commit', '--message', message);
  }
}
