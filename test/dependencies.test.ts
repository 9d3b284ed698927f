import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { describe, expect, it } from 'vitest';

const ROOT = new URL('../', import.meta.url);
const read = (path: string): string => readFileSync(new URL(path, ROOT), 'utf8');
const { dependencies, peerDependencies } = JSON.parse(read('package.json'));

const imported = new Set(
  readdirSync(new URL('src', ROOT), { recursive: true, encoding: 'utf8' })
    .filter((path) => path.endsWith('.ts') && !path.endsWith('.generated.ts'))
    .flatMap((path) => [
      ...read(`src/${path}`).matchAll(/^(?!\s*(?:\/?\*|\/\/)).*(?:from |import\()'([@\w][\w./:@-]*)'/gm),
    ])
    .map(([, specifier]) => specifier!)
    .filter((specifier) => !isBuiltin(specifier)),
);

describe("the source's dependencies", () => {
  it('are imported only by their main entry, but for the one module of ix, which is slow to load whole', () => {
    const declared = Object.keys({ ...dependencies, ...peerDependencies });
    expect([...imported].filter((name) => !declared.includes(name))).toEqual(['ix/asynciterable/asynciterablex']);
  });

  it('each keep to one major version', () => {
    const ranges: string[] = Object.values({ ...dependencies, ...peerDependencies });
    expect(ranges.filter((range) => !/^\^[\d.]+$/.test(range))).toEqual([]);
  });

  it('load where Node does not detect ES modules by their syntax', () => {
    const flags = ['--no-experimental-detect-module', '--no-experimental-require-module', '--input-type=module'];
    const program = `${[...imported].map((name) => `import '${name}';`).join('')} console.log('loaded');`;
    expect(execFileSync(process.execPath, [...flags, '-e', program], { cwd: ROOT, encoding: 'utf8' })).toBe('loaded\n');
  });
});
