import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['tests/**/*.test.ts'],
    globalSetup: 'tests/support/setup.ts',
    maxWorkers: Math.min(4, availableParallelism()),
    // These only end a test that hangs. Real hosts and site builds are slow on a busy machine.
    testTimeout: 600_000,
    hookTimeout: 600_000,
  },
});
