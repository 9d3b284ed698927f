import { join, relative } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { build } from 'esbuild';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** Inside the package, where `import 'spillway'` finds the built library through its `exports`. */
const OUTPUT = join(ROOT, '.cache');

const compiled = new Map<string, Promise<URL>>();

/** Turns a module into JavaScript for plain Node, since a TypeScript loader would add a thread and its memory. */
export function compile(module: string): Promise<URL> {
  if (!compiled.has(module)) compiled.set(module, bundle(fileURLToPath(module)));
  return compiled.get(module)!;
}

async function bundle(source: string): Promise<URL> {
  const outfile = join(OUTPUT, relative(ROOT, source)).replace(/\.ts$/, '.js');
  await build({ entryPoints: [source], outfile, bundle: true, packages: 'external', platform: 'node', format: 'esm' });
  return pathToFileURL(outfile);
}
