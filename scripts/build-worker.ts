import { writeFileSync } from 'node:fs';
import { build } from 'esbuild';

/** Bundles the worker into a string, which starts wherever the library runs: a worker found by path does not. */
export async function buildWorker(): Promise<void> {
  const { outputFiles } = await build({
    entryPoints: ['src/exec/parallel/worker.ts'],
    bundle: true,
    platform: 'node',
    target: 'node20',
    format: 'cjs',
    // At the top of a script, each name would be a property of the global object, which is slow to declare.
    banner: { js: '(function () {' },
    footer: { js: '})();' },
    minify: true,
    write: false,
  });
  const source = JSON.stringify(outputFiles[0]!.text);
  writeFileSync('src/exec/run/worker-source.generated.ts', `export const WORKER_SOURCE: string = ${source};\n`);
}
