import { writeFileSync } from 'node:fs';
import { build } from 'esbuild';

/** Bundles the worker into a string, which starts wherever the library runs: a worker found by path does not. */
export async function buildWorker(): Promise<void> {
  const { outputFiles } = await build({
    entryPoints: ['src/exec/parallel/worker.ts'],
    bundle: true,
    platform: 'node',
    target: 'node20',
    format: 'iife',
    minify: true,
    write: false,
  });
  const source = JSON.stringify(outputFiles[0]!.text);
  writeFileSync('src/exec/run/worker-source.generated.ts', `export const WORKER_SOURCE: string = ${source};\n`);
}
