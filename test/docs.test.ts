import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, it, onTestFinished } from 'vitest';
import * as spillway from '../src/index.js';

const ROOT = fileURLToPath(new URL('..', import.meta.url));

const read = (path: string): string => readFileSync(join(ROOT, path), 'utf8');

const MANUAL = ['README.md', ...readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`)].filter((path) =>
  path.endsWith('.md'),
);

const CODE_BLOCK = /^ *```(\w*)\n([\s\S]*?)^ *```$/gm;

/** A sample that shows no imports has all of the package in scope. One that shows any must show them all. */
const IMPLIED_IMPORTS = `import { ${Object.keys(spillway).join(', ')} } from 'spillway';`;

/** Each TypeScript sample as a module, with its code on the lines that it has on the page, for the compiler's errors. */
function samplesOf(page: string): string[] {
  const text = read(page);
  return [...text.matchAll(CODE_BLOCK)]
    .filter(([, language]) => language === 'ts' || language === 'typescript')
    .map(({ 2: code = '', index }) => {
      const linesAbove = text.slice(0, index).split('\n').length;
      return (/^import /m.test(code) ? '' : IMPLIED_IMPORTS) + '\n'.repeat(linesAbove) + code;
    });
}

const proseOf = (page: string): string => read(page).replace(CODE_BLOCK, '');

/** The anchors that GitHub gives to a page's headings. */
function anchorsOf(page: string): string[] {
  return [...proseOf(page).matchAll(/^#+ (.*)$/gm)].map(([, heading = '']) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

/** Where a page's relative links lead, from the root of the project. */
function linksOf(page: string): { path: string; anchor: string | undefined }[] {
  const text = proseOf(page).replace(/`[^`\n]*`/g, '');
  return [...text.matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, path, anchor]) => ({
    path: path ? join(dirname(page), path) : page,
    anchor,
  }));
}

it('compiles every TypeScript sample', () => {
  // Inside the project, so that the samples' imports find its packages.
  mkdirSync(join(ROOT, '.cache'), { recursive: true });
  const folder = mkdtempSync(join(ROOT, '.cache', 'samples-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const files = MANUAL.flatMap((page) =>
    samplesOf(page).map((sample, index) => {
      const name = `${basename(page)}.${index + 1}.ts`;
      writeFileSync(join(folder, name), sample);
      return name;
    }),
  );
  expect(files).toContain('README.md.1.ts');
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify({ extends: '../../test/docs/tsconfig.json', files }));

  const compiler = join(ROOT, 'node_modules/typescript/bin/tsc');
  const { status, stdout, stderr } = spawnSync(process.execPath, [compiler], { cwd: folder, encoding: 'utf8' });
  expect(stdout + stderr).toBe('');
  expect(status).toBe(0);
});

it.each([...MANUAL, 'CONTRIBUTING.md', 'CHANGELOG.md'])(
  'links from %s only to files and headings that exist',
  (page) => {
    const broken = linksOf(page).filter(
      ({ path, anchor }) =>
        !existsSync(join(ROOT, path)) || (anchor !== undefined && !anchorsOf(path).includes(anchor)),
    );
    expect(broken).toEqual([]);
  },
);

it('links to every page from the README', () => {
  const linked = linksOf('README.md').map(({ path }) => path);
  expect(MANUAL.filter((page) => page !== 'README.md' && !linked.includes(page))).toEqual([]);
});

it('lists every error code', () => {
  const declared = read('src/errors/spillway-error.ts').match(/(?<=\| ')[A-Z_]+/g);
  expect(declared).toContain('INVALID_PLAN');
  expect(read('docs/errors.md').match(/(?<=^\| `)[A-Z_]+/gm)).toEqual(declared);
});
