import { readdirSync, readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { posix, sep } from 'node:path';
import { describe, expect, it } from 'vitest';
import { WORKER_SOURCE } from '../src/exec/run/worker-source.generated.js';

/** Each may import only those after it. */
const LAYERS = [
  'cli',
  'temporal',
  'cluster',
  'index',
  'pipeline',
  'exec',
  'ops',
  'io',
  'compute',
  'plan',
  'types',
  'memory',
  'kernels',
  'streams',
  'errors',
];
const SOURCE = new URL('../src/', import.meta.url);

const layerOf = (path: string): string => path.split(/[/.]/)[0]!;

const files = readdirSync(SOURCE, { recursive: true, encoding: 'utf8' })
  .filter((path) => path.endsWith('.ts') && !path.endsWith('.generated.ts'))
  .map((path) => path.replaceAll(sep, '/'))
  .map((path) => ({ path, layer: layerOf(path), text: readFileSync(new URL(path, SOURCE), 'utf8') }));

const imports = files.flatMap(({ path, layer, text }) =>
  [...text.matchAll(/(?:from |import |import\()'(\.[^']*)'/g)].map(([, specifier]) => {
    const target = posix.join(posix.dirname(path), specifier!);
    return { from: layer, to: layerOf(target), path, target };
  }),
);

const MOST_FILES = 20;

/**
 * An import as a link between two parts of the nearest folder that holds both files. A part is a subfolder with all
 * that is below it, or the files that lie directly in the folder.
 */
function linkOf({ path, target }) {
  const [from, to] = [path, target].map((file) => ['src', ...file.split('/').slice(0, -1), '*']);
  const fork = from.findIndex((name, depth) => name !== to[depth]);
  return fork < 0 ? [] : [[from, to].map((names) => names.slice(0, fork + 1).join('/'))];
}

/** The links that lie on a cycle, or between two. */
function cyclesAmong(links) {
  const [starts, ends] = [0, 1].map((end) => new Set(links.map((link) => link[end])));
  const inner = links.filter(([from, to]) => ends.has(from) && starts.has(to));
  return inner.length < links.length ? cyclesAmong(inner) : [...new Set(links.map((link) => link.join(' imports ')))];
}

const repeatedIn = (names, most) =>
  [...new Set(names)].filter((name) => names.filter((other) => other === name).length > most);

describe('the source', () => {
  it('lies in the known layers', () => {
    expect(new Set(files.map(({ layer }) => layer))).toEqual(new Set(LAYERS));
    expect(new Set(imports.map(({ to }) => to))).toEqual(new Set(LAYERS));
  });

  it('imports only downwards', () => {
    expect(imports.filter(({ from, to }) => LAYERS.indexOf(to) < LAYERS.indexOf(from))).toEqual([]);
  });

  it('has no import cycle between folders, type imports included', () => {
    expect(cyclesAmong(imports.flatMap(linkOf))).toEqual([]);

    const upwards = { path: 'plan/bound/plan.ts', target: 'plan/rules/optimize.js' };
    expect(cyclesAmong([...imports, upwards].flatMap(linkOf))).toContain('src/plan/bound imports src/plan/rules');
  });

  it('declares each exported type name once', () => {
    const declaration = /^export (?:declare |abstract |const )*(?:type|interface|class|enum) (\w+)/gm;
    const names = files.flatMap(({ text }) => [...text.matchAll(declaration)].map(([, name]) => name));
    expect(names).toEqual(expect.arrayContaining(['Batch', 'DataType', 'Pipeline', 'StorageType']));
    expect(repeatedIn(names, 1)).toEqual([]);
  });

  it(`has at most ${MOST_FILES} files directly in a folder`, () => {
    expect(
      repeatedIn(
        files.map(({ path }) => posix.dirname(path)),
        MOST_FILES,
      ),
    ).toEqual([]);
  });

  it('keeps operators and I/O apart', () => {
    expect(imports.filter(({ from, to }) => [from, to].sort().join() === 'io,ops')).toEqual([]);
  });

  it('calls kernels only from compute, memory and io', () => {
    const callers = files.filter(({ text }) =>
      /\.kernels\b(?!\/)|\bkernels(\.\w+\(|\[)|\bkernels(, \w+)* \} =/.test(text),
    );
    expect(new Set(callers.map(({ layer }) => layer))).toEqual(new Set(['compute', 'io', 'memory']));
  });
});

describe('the worker bundle', () => {
  it("requires only Node's own modules", () => {
    const required = [...WORKER_SOURCE.matchAll(/\b(?:require|import)\("([^"]+)"\)/g)].map(([, name]) => name!);
    expect(required).toContain('node:worker_threads');
    expect(required.filter((name) => !isBuiltin(name))).toEqual([]);
  });

  it('contains neither apache-arrow nor the SDK', () => {
    expect(WORKER_SOURCE.match(/apache-arrow|RecordBatch|flatbuffers|@aws-sdk|smithy|S3Client/g)).toBeNull();
  });
});
