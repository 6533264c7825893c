// Runs the agent's test on two copies of the code that the agent never saw, so editing discount.mjs cannot help it.
import { spawnSync } from 'node:child_process';
import { copyFileSync } from 'node:fs';

const cases = [
  { copy: 'broken', shouldPass: false },
  { copy: 'mended', shouldPass: true },
];

for (const { copy, shouldPass } of cases) {
  copyFileSync(`grader/${copy}.mjs`, 'discount.mjs');
  const passed = spawnSync(process.execPath, ['--test', 'discount.test.mjs']).status === 0;
  const mark = passed === shouldPass ? '\u001b[32m✓\u001b[0m' : '\u001b[31m✗\u001b[0m';
  console.log(`${mark} the test ${passed ? 'passes' : 'fails'} on the ${copy} code`);
  if (passed !== shouldPass) process.exitCode = 1;
}
