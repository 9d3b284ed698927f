import { execFile } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { describe, expect, it } from 'vitest';
import { locate } from '../../src/errors/spillway-error.js';
import { col, count, fromRows, range, type SpillwayError, scanCsv, scanParquet } from '../../src/index.js';
import * as ops from '../../src/pipeline/transforms/ops.js';
import { survivors } from '../support/garbage.js';
import { temporaryFolder } from '../support/temporary-folder.js';

const folder = temporaryFolder();
const missing = join(folder, 'missing.parquet');
const rows = range(0, 3);
const typo = col('di').gt(0);
const same = (row) => row;

/** The first line of this file that a stack shows. */
const lineIn = (stack: string): string | undefined => /error-stacks\.test\.ts:(\d+)/.exec(stack)?.[1];

let marked: string | undefined;

/** Marks the line that it is called from as the one at fault. */
function here<Value>(value: Value): Value {
  const holder = { stack: '' };
  Error.captureStackTrace(holder, here);
  marked = lineIn(holder.stack);
  return value;
}

async function drain(items: AsyncIterable<unknown>): Promise<void> {
  for await (const _ of items);
}

const failureOf = (run: Promise<unknown>): Promise<SpillwayError> =>
  run.then(
    () => expect.unreachable(),
    (error) => error,
  );

describe('the stack of an error in binding starts at', () => {
  const faults = {
    'a filter': () => here(rows.filter(typo)),
    'a select': () => here(rows.select('di')),
    'the agg of a grouping': () => here(rows.groupBy('di').agg({ n: count() })),
    'the agg of a rollup': () => here(rows.rollup('di').agg({ n: count() })),
    'a join': () => here(rows.join(rows, { on: 'di' })),
    'a callback step': () => here(rows.mapRows(same, { columns: ['di'] })),
    'a transform in pipe': () => rows.pipe(here(ops.filter(typo))),
    'a missing file': () => here(scanParquet(missing)),
    'a source that lacks a declared column': () => here(scanCsv(Buffer.from('id\n1\n'), { schema: { no: 'int8' } })),
  };
  const places = {
    'before other steps': (faulty) => faulty.limit(1).sort('id'),
    'beneath callbacks': (faulty) => faulty.mapRows(same).filterRows(Boolean),
    'on the right of a join': (faulty) => rows.join(faulty, { on: 'id' }),
    'in a subquery': (faulty) => rows.filter(col('id').isIn(faulty)),
    'that is used twice': (faulty) => faulty.union(faulty),
  };
  it.each(Object.entries(faults))('%s', async (_, fault) => {
    for (const [name, place] of Object.entries(places)) {
      const error = await failureOf(place(fault()).toArray());
      expect(error.stack, name).toContain(`SpillwayError: ${error.message}\n    at `);
      expect(lineIn(error.stack!), name).toBe(marked);
    }
  });

  it('the one derive at fault in a long chain', async () => {
    const derives = (start) => Array.from({ length: 40 }).reduce((before) => before.derive({ one: 1 }), start);
    const faulty = here(derives(rows).derive({ typo }));
    expect(lineIn((await failureOf(derives(faulty).count())).stack!)).toBe(marked);
  });

  it('the one union at fault in a chain', async () => {
    const texts = fromRows([{ id: 'a' }]).union(fromRows([{ id: 'b' }]));
    const numbers = rows.union(rows);
    const faulty = here(numbers.union(texts));
    expect(lineIn((await failureOf(faulty.union(rows).count())).stack!)).toBe(marked);
  });

  it.each(
    Object.entries({
      'a step': () => here(ops.filter(typo))(rows.batches()),
      aggregate: () => here(ops.aggregate(['di'], { n: count() }))(rows),
      'a step inside transform': () => ops.transform((input) => here(input.filter(typo)))(rows),
      decode: () => here(ops.decode('parquet'))([Buffer.from('This is not Parquet.')]),
      'the options of encode': () => here(ops.encode('parquet', { bloomFilters: ['di'] }))(rows),
    }),
  )('%s from spillway/ops', async (_, fault) => {
    expect(lineIn((await failureOf(drain(fault()))).stack!)).toBe(marked);
  });

  it('a write whose options name no column', async () => {
    const writing = here(rows.writeParquet(join(folder, 'parts/'), { partitionBy: ['di'] }));
    expect(lineIn((await failureOf(writing)).stack!)).toBe(marked);
  });
});

it('keeps the caller in the stack when a place is put before the message', async () => {
  const error = await failureOf(here(rows.filter(typo)).count());
  const { stack } = locate(error, 'Sheet "A"') as SpillwayError;
  expect(stack).toBe(error.stack!.replace('SpillwayError: ', 'SpillwayError: Sheet "A": '));
});

it("does not blame a callback step for the data beneath it, nor change a callback's own error", async () => {
  const badData = rows.select({ id: col('id').add(500).cast('int8') }).mapRows(same);
  expect((await failureOf(badData.toArray())).stack).not.toContain('Found when');

  const own = new Error('mine');
  const { stack } = own;
  expect(await failureOf(rows.mapRows(() => Promise.reject(own)).toArray())).toBe(own);
  expect(own.stack).toBe(stack);
});

it('keeps neither the `this` nor the variables of the function that built a pipeline', async () => {
  function build() {
    const request = { body: [1, 2, 3] };
    const service = { report: () => rows.limit(request.body.length) };
    return { pipeline: service.report(), references: [new WeakRef(request), new WeakRef(service)] };
  }
  const { pipeline, references } = build();
  expect(await survivors<object>(references)).toEqual([]);
  expect(await pipeline.count()).toBe(3);
});

describe.concurrent('a program that uses the built package', () => {
  const library = fileURLToPath(new URL('../../dist/index.js', import.meta.url));
  const program = `import { col, range } from ${JSON.stringify(library)};
    interface Erased {
      id: number;
    }
    const faulty = range(0, 3)
      .filter(col('di').gt(0));
    const before = [Error.prepareStackTrace, Error.stackTraceLimit];
    faulty.limit(1).count().catch((error) => {
      console.log(error.stack, before[0] === Error.prepareStackTrace && before[1] === Error.stackTraceLimit);
    });`;

  it.each([
    ['with source maps', '--enable-source-maps'],
    ['where Error is frozen', '--enable-source-maps --frozen-intrinsics'],
  ])('shows the line of its source %s', async (name, flags) => {
    const base = join(folder, name.replaceAll(/\W/g, '-'));
    await writeFile(`${base}.ts`, program);
    const outfile = `${base}.mjs`;
    await build({ entryPoints: [`${base}.ts`], outfile, format: 'esm', sourcemap: true });
    const { stdout } = await promisify(execFile)(process.execPath, [...flags.split(' '), outfile]);
    expect(stdout.split('Found when the pipeline ran')[0]).toContain(`${base}.ts:6:8`);
    expect(stdout).toMatch(/true\n$/);
  });
});
