import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';
import { isolatedFiles } from './test/support/isolation.js';

const isolated = isolatedFiles(fileURLToPath(new URL('.', import.meta.url)));
/** Comparisons with DuckDB and with one machine, which take so long that `npm test` leaves them out. */
const oracle = [
  'test/oracle/*.test.ts',
  'test/ops/window/oracle.test.ts',
  'test/cluster/{attempts,sources,steps,tpch}.test.ts',
];

export default defineConfig({
  // The benchmark's queries and the examples import the package by its name.
  resolve: {
    alias: [
      { find: /^spillway$/, replacement: fileURLToPath(new URL('src/index.ts', import.meta.url)) },
      { find: /^spillway\/cluster$/, replacement: fileURLToPath(new URL('src/cluster/index.ts', import.meta.url)) },
      {
        find: /^spillway\/ops$/,
        replacement: fileURLToPath(new URL('./src/pipeline/transforms/ops.ts', import.meta.url)),
      },
    ],
  },
  test: {
    // Loading the library and starting its workers costs more than most files' tests do, so files share a process.
    projects: [
      { extends: true, test: { name: 'isolated', include: isolated } },
      { extends: true, test: { name: 'oracle', include: oracle } },
      {
        extends: true,
        test: {
          name: 'shared',
          include: ['test/**/*.test.ts'],
          exclude: [...isolated, ...oracle],
          isolate: false,
          setupFiles: ['test/support/shared-setup.ts'],
          runner: 'test/support/runner.ts',
        },
      },
    ],
    setupFiles: ['test/support/setup.ts'],
    // Vitest would leave a core idle, which on a small machine is half of them.
    maxWorkers: '100%',
    testTimeout: 60_000,
    hookTimeout: 60_000,
    env: { AWS_EC2_METADATA_DISABLED: 'true', AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true' },
  },
});
