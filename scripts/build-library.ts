// Bundles the library's own modules, leaving its dependencies out. Node takes longer to load some hundreds of small files
// than Spillway takes to run a small job.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { build } from 'esbuild';

rmSync('dist', { recursive: true, force: true });
const { outputFiles } = await build({
  entryPoints: ['src/index.ts', 'src/pipeline/transforms/ops.ts'],
  outdir: 'dist',
  bundle: true,
  splitting: true,
  packages: 'external',
  platform: 'node',
  target: 'node20',
  format: 'esm',
  write: false,
});
for (const { path, text } of outputFiles) {
  mkdirSync(dirname(path), { recursive: true });
  // esbuild leaves comments and regular expressions as they are, and one wide character makes a whole file slower to parse.
  writeFileSync(
    path,
    text.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`),
  );
}
