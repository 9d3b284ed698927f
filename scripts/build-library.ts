// Bundles the library's own modules, leaving its dependencies out. Node takes longer to load some hundreds of small files
// than Spillway takes to run a small job.
import { rmSync } from 'node:fs';
import { build } from 'esbuild';

rmSync('dist', { recursive: true, force: true });
await build({
  entryPoints: ['src/index.ts', 'src/pipeline/transforms/ops.ts'],
  outdir: 'dist',
  bundle: true,
  splitting: true,
  packages: 'external',
  platform: 'node',
  target: 'node20',
  format: 'esm',
});
