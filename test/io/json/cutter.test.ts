import fc from 'fast-check';
import { expect, it } from 'vitest';
import { cutJson } from '../../../src/io/json/cutter.js';
import { jsonDecoder } from '../../../src/io/json/decoder.js';
import { valuesOf } from '../../../src/io/rows/values.js';
import { TextChunk } from '../../../src/io/text/chunk.js';
import { rejectionOf } from '../../../src/io/text/rejections.js';
import { decodeInOrder } from '../../../src/io/text/valid-rows.js';
import { TextWindow } from '../../../src/io/text/window.js';
import { INTEGER } from '../../../src/types/data-type.js';
import { testArena } from '../../support/arena.js';
import { jsonValue, LAYOUTS, mutated } from '../../support/json-texts.js';
import { inChunks } from '../../support/text-files.js';

const arena = testArena();
const seed = Number(process.env.ORACLE_SEED ?? 1);
const times = Number(process.env.ORACLE_CASES ? 20 : 1);
const schema = [{ name: 'id', type: INTEGER, nullable: true }];
const plan = {
  schema,
  expected: { declared: [], optional: new Set<string>(), wantsAll: false },
  open: new Set<string>(),
};

/** The ids, the rejections and any error of a file that is taken in `step` bytes at a time, in order. */
async function read(text: string, step: number, rows: number): Promise<{ events: unknown[]; longest: number }> {
  const file = { name: 'a', chunks: inChunks(text, step) } as never;
  using window = new TextWindow(arena.account, file, {
    encoding: 'utf-8',
    maxRowSize: 1e6,
    step,
    patienceMs: undefined,
  });
  const decode = jsonDecoder(plan, schema, undefined as never);
  const events: unknown[] = [];
  let longest = 0;
  try {
    await window.open();
    for await (const data of cutJson(window)) {
      longest = Math.max(longest, data.length);
      using chunk = new TextChunk(arena.account.allocator, data);
      for (const step of decodeInOrder(arena, chunk, { rows, bytes: 1e5 }, decode)) {
        if ('error' in step) events.push(rejectionOf(chunk, step));
        else events.push(...Array.from(valuesOf(arena, step.rows.batch.columns[0]!, INTEGER as never, {} as never)));
      }
    }
  } catch (error) {
    if ((error as Error).name !== 'SpillwayError') throw error;
    events.push(error);
  }
  return { events, longest };
}

const rows = fc
  .array(jsonValue(2), { minLength: 1, maxLength: 8 })
  .map((values) => values.map((value, id) => `{"v":${value},"id":${id}}`));
const layout = fc.constantFrom(...Object.values(LAYOUTS));
const step = fc.integer({ min: 3, max: 150 });

it('gives the same rows wherever a file is cut', () =>
  fc.assert(
    fc.asyncProperty(rows, layout, step, async (rows, layout, step) => {
      expect((await read(layout(rows), step, 3)).events).toEqual(rows.map((_, id) => id));
    }),
    { seed, numRuns: 200 * times },
  ));

it('rejects the same text wherever a damaged file is cut', () =>
  fc.assert(
    fc.asyncProperty(
      mutated(fc.tuple(rows, layout).map(([rows, layout]) => layout(rows))),
      step,
      async (text, step) => {
        expect((await read(text, step, 1)).events).toEqual((await read(text, 1e5, 100)).events);
      },
    ),
    { seed, numRuns: 300 * times },
  ));

it('loses only the line that is torn, at whichever byte', async () => {
  const line = '{"v":[{"a":"x\\"}{"},{"b":{"c":-1.5e3}},true],"id":9}';
  for (let length = 1; length < line.length; length++) {
    const torn = line.slice(0, length);
    const { events } = await read(`{"id":0}\n${torn}\n{"id":1}\r\n${torn}\r\n${torn}\n{"id":2}\n`, length + 2, 100);
    const rejected = (line: number) => expect.objectContaining({ line, text: torn });
    expect(events).toEqual([0, rejected(2), 1, rejected(4), rejected(5), 2]);
  }
});

it.each(Object.entries(LAYOUTS))('keeps chunks small with %s', async (_, layout) => {
  const { events, longest } = await read(layout(Array(500).fill('{"id":1,"v":[{"a":"}{"},{}]}')), 256, 100);
  expect(events).toEqual(Array(500).fill(1));
  expect(longest).toBeLessThanOrEqual(256);
});
