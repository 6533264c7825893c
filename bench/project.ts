import { join } from 'node:path';
import type { Task } from '../runner/schema/scenario.ts';
import { type Bench, writeFiles } from './bench.ts';

interface ProjectOptions {
  /** A shell script. */
  agent?: string;
  fixture?: Record<string, string>;
  scenarios?: string[];
  allow?: string[];
  task?: Partial<Task>;
}

export const PROMPT =
  'Review invoice.js. Write what you find to review.md, naming the function and the field at fault.';

export const FINDING = 'invoiceTotal ignores quantity.';

const INVOICE =
  'export function invoiceTotal(items) {\n  return items.reduce((sum, item) => sum + item.price, 0);\n}\n';

/** The invoice review, with two searches and an allowlist, and a command host. Returns its folder. */
export function createProject(bench: Bench, name: string, options: ProjectOptions = {}): string {
  const { agent = `echo '${FINDING}' > review.md\n`, scenarios = ['invoice-review'], allow = ['review.md'] } = options;
  const checks = [
    { type: 'file-contains', path: 'review.md', pattern: 'invoiceTotal' },
    { type: 'file-contains', path: 'review.md', pattern: 'quantity' },
    { type: 'diff-allowlist', allow },
  ];
  const task = { fixture: 'fixture', prompt: PROMPT, ...options.task };
  const root = writeFiles(join(bench.folder, name), {
    'trialbook.jsonc': {
      content: 'content',
      eval: { host: 'shell', scenarios: '*.eval.json' },
      hosts: { shell: { command: ['sh', '{root}/agent.sh'] } },
      harness: { files: ['AGENTS.md'] },
    },
    'agent.sh': agent,
    'AGENTS.md': 'Report defects, and name the function and the field.\n',
    ...Object.fromEntries(scenarios.map((name) => [`${name}.eval.json`, { version: '0.1', name, task, checks }])),
  });
  writeFiles(join(root, 'fixture'), { 'invoice.js': INVOICE, ...options.fixture });
  return root;
}
