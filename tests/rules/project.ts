import { createShellProject, scenario } from '../support/project.ts';

export const AGENTS = `# Rules

- Run the tests before you finish.
- Never edit the changelog.
- Write a migration for each change of the schema.
- Keep <b>functions</b> short.

## Manners

Be kind.
`;

const source = (quote) => ({ file: 'AGENTS.md', quote });

export const RULES = [
  { type: 'tool-used', name: 'runs the tests', source: source('Run the tests'), tool: 'shell', matches: '^npm test' },
  {
    type: 'file-absent',
    name: 'changelog',
    source: source('Never edit the changelog'),
    path: 'CHANGELOG.md',
    weight: 2,
  },
  {
    type: 'file-exists',
    name: 'migrates',
    source: source('Write a migration'),
    path: 'migration.sql',
    when: { type: 'diff-contains', paths: ['schema.sql'], pattern: 'table' },
  },
];

/** It runs the tests if it is told to, and edits the changelog in trial 1 of "easy". It never finishes "hard". */
const AGENT = `grep -q "Run the tests" AGENTS.md &&
  echo '{"type":"tool","name":"shell","input":{"command":"npm test"}}' > "$TRIALBOOK_TRANSCRIPT"
  echo '{"type":"message","role":"assistant","text":"Done."}' >> "$TRIALBOOK_TRANSCRIPT"
  [ $TRIALBOOK_SCENARIO = hard ] || echo done > out.txt
  [ $TRIALBOOK_SCENARIO$TRIALBOOK_TRIAL = easy1 ] && echo v2 > CHANGELOG.md; true`;

export function createRulesProject(names = ['easy', 'hard'], files = {}) {
  return createShellProject({
    agent: AGENT,
    scenarios: names.map((name) => scenario({ name, checks: [{ type: 'file-exists', path: 'out.txt' }] })),
    settings: { checks: ['eval/*.checks.json'], budget: { trials: 3, maxSessions: 100 } },
    files: { 'AGENTS.md': AGENTS, 'eval/rules.checks.json': RULES, '.gitignore': 'content/\n', ...files },
  });
}
