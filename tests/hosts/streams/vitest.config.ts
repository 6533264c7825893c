import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['tests/hosts/streams/record.ts'],
    globalSetup: ['tests/support/scratch.ts', 'tests/support/tools.ts', 'tests/support/bundle.ts'],
    maxConcurrency: 3,
    testTimeout: 600_000,
  },
});
