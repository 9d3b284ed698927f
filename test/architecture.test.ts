import { readdirSync, readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { posix, sep } from 'node:path';
import { describe, expect, it } from 'vitest';
import { WORKER_SOURCE } from '../src/exec/run/worker-source.generated.js';

/** Each may import only those after it. */
const ROOMS = ['index', 'pipeline', 'exec', 'ops', 'io', 'compute', 'plan', 'memory', 'kernels', 'streams', 'errors'];
const SOURCE = new URL('../src/', import.meta.url);

const roomOf = (path: string): string => path.split(/[/.]/)[0]!;

const files = readdirSync(SOURCE, { recursive: true, encoding: 'utf8' })
  .filter((path) => path.endsWith('.ts') && !path.endsWith('.generated.ts'))
  .map((path) => path.replaceAll(sep, '/'))
  .map((path) => ({ path, room: roomOf(path), text: readFileSync(new URL(path, SOURCE), 'utf8') }));

const imports = files.flatMap(({ path, room, text }) =>
  [...text.matchAll(/(?:from |import |import\()'(\.[^']*)'/g)].map(([, specifier]) => {
    const target = posix.join(posix.dirname(path), specifier!);
    return { from: room, to: roomOf(target), line: `${path} imports ${target}` };
  }),
);

describe('the source', () => {
  it('lies in the known rooms', () => {
    expect(new Set(files.map(({ room }) => room))).toEqual(new Set(ROOMS));
    expect(new Set(imports.map(({ to }) => to))).toEqual(new Set(ROOMS.slice(1)));
  });

  it('imports only downwards', () => {
    expect(imports.filter(({ from, to }) => ROOMS.indexOf(to) < ROOMS.indexOf(from))).toEqual([]);
  });

  it('keeps operators and I/O apart', () => {
    expect(imports.filter(({ from, to }) => [from, to].sort().join() === 'io,ops')).toEqual([]);
  });

  it('calls kernels only from compute, memory and io', () => {
    const callers = files.filter(({ text }) =>
      /\.kernels\b(?!\/)|\bkernels(\.\w+\(|\[)|\bkernels(, \w+)* \} =/.test(text),
    );
    expect(new Set(callers.map(({ room }) => room))).toEqual(new Set(['compute', 'io', 'memory']));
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
