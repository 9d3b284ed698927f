import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { beforeAll, expect, it } from 'vitest';

const pathOf = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));

let errors: string[];

// Vitest strips types without checking them, so the assertions in typing/ mean something only to the compiler.
beforeAll(() => {
  const args = [pathOf('../../node_modules/typescript/bin/tsc'), '-p', pathOf('typing/tsconfig.mistakes.json')];
  const { stdout, stderr } = spawnSync(process.execPath, args, { cwd: pathOf('../package'), encoding: 'utf8' });
  errors = (stdout + stderr).split(/^(?=\S)/m);
}, 120_000);

it('compiles the type tests, with an error wherever they expect one', () => {
  expect(errors.filter((error) => !error.startsWith('mistakes.ts('))).toEqual([]);
});

it('names each mistake in one error', () => {
  const lines = readFileSync(pathOf('../package/mistakes.ts'), 'utf8').split('\n');
  const wanted = lines.flatMap((line, index) =>
    index > 0 && line.startsWith('// ') ? [[index + 2, expect.stringContaining(line.slice(3))]] : [],
  );
  expect(errors.map((error) => [Number(/\d+/.exec(error)), error])).toEqual(wanted);
});
