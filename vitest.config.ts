import { availableParallelism } from 'node:os';
import { configDefaults, defineConfig } from 'vitest/config';

/** A test's file is named for the slowest thing that it starts, as in `resume.cli.test.ts`. */
const KINDS = ['cli', 'hosts', 'site', 'package'];

export default defineConfig({
  test: {
    // Many tests only wait, for a host's retries or a time limit.
    maxWorkers: Math.min(6, 2 * availableParallelism()),
    maxConcurrency: 3,
    // A new process for each file would load the same modules again. So a test must undo what it stubs or mocks.
    isolate: false,
    setupFiles: 'tests/support/folders.ts',
    // Threads that run from source share Node's WebAssembly for stripping types, and V8 can crash while freeing its code.
    execArgv: ['--no-wasm-code-gc'],
    chaiConfig: { truncateThreshold: 1000 },
    // These only end a test that hangs. Real hosts and site builds are slow on a busy machine.
    testTimeout: 600_000,
    hookTimeout: 600_000,
    expect: { poll: { timeout: 120_000 } },
    projects: [
      {
        extends: true,
        test: {
          name: 'unit',
          include: ['tests/**/*.test.ts'],
          exclude: [...configDefaults.exclude, `**/*.{${KINDS.join()}}.test.ts`],
          globalSetup: 'tests/support/scratch.ts',
        },
      },
      ...KINDS.map((name) => ({
        extends: true,
        test: {
          name,
          include: [`tests/**/*.${name}.test.ts`],
          globalSetup: ['scratch', 'tools', 'bundle', 'node'].map((step) => `tests/support/${step}.ts`),
        },
      })),
    ],
  },
});
