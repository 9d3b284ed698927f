import { describe, expect, it } from 'vitest';
import { col, scanNdjson } from '../../../src/index.js';
import { LAYOUTS } from '../../support/json-texts.js';
import { SETTINGS } from '../../support/settings.js';
import { expectFailure, inChunks } from '../../support/text-files.js';

async function outcome(text: string | Buffer, runOptions?, options?) {
  const rejected: [line: number, text: string][] = [];
  const onInvalid = ({ line, text }) => void rejected.push([line, text]);
  const rows = await scanNdjson(Buffer.from(text), { ...options, onInvalid }).toArray(runOptions);
  return { ids: rows.map(({ id }) => id), rejected };
}

it.each(['lines', 'nothing between the objects', 'an array on one line', 'an indented array'])(
  'reads a file larger than the budget with %s',
  async (layout) => {
    const row = { id: 1, tags: [{ text: 'x'.repeat(300) }] };
    const text = LAYOUTS[layout]!(Array(20_000).fill(JSON.stringify(row, null, layout.includes('indented') ? 2 : 0)));
    const total = scanNdjson(inChunks(text, 50_000), { maxRowSize: '64KiB' }).agg({ total: col('id').sum() });
    expect(await total.toArray({ memory: '4MiB' })).toEqual([{ total: 20_000 }]);
  },
);

it.each(['[]', ' [ ]\n', '[\n]\n[]'])('reads %j as no rows', async (text) =>
  expect(await scanNdjson(Buffer.from(text)).toArray()).toEqual([]),
);

describe('onInvalid', () => {
  it.each<[string, string, number[], [number, string][]]>([
    ['a line that starts with a bracket', '[INFO] up\n{"id":1}', [1], [[1, '[INFO] up']]],
    ['the tail of a line', '1},{"id":7}]}\n{"id":1}', [1], [[1, '1},{"id":7}]}']]],
    ['an object that is only the start of its line', '{"id":7},"a":1}\n{"id":1}', [1], [[1, '{"id":7},"a":1}']]],
    [
      'an indented object',
      '{\n "a": [\n  {"id":7},\n  NaN\n ]\n}\n{\n "id": 1\n}',
      [1],
      [[1, '{\n "a": [\n  {"id":7},\n  NaN\n ]\n}']],
    ],
    ['one of some objects back to back', '{"id":1}{"id":NaN}{"id":2}', [1, 2], [[1, '{"id":NaN}']]],
    [
      'items of an array',
      '[{"id":1},{"id":[NaN,{}]},\n[{"id":7}],{"id":2}]',
      [1, 2],
      [
        [1, '{"id":[NaN,{}]}'],
        [2, '[{"id":7}]'],
      ],
    ],
    ['the end of an array that is cut short', '[{"id":1},\n{"id":2,"a":tr', [1], [[2, '{"id":2,"a":tr']]],
  ])('passes over %s', async (_, text, ids, rejected) => expect(await outcome(text)).toEqual({ ids, rejected }));

  it('passes over a row that is not UTF-8', async () =>
    expect((await outcome(Buffer.from('{"id":1}\n{"id":7,"a":"\xe9"}\n{"id":2}', 'latin1'))).ids).toEqual([1, 2]));

  it('does not pass over the rest of an array in which a row is torn', () =>
    expectFailure(outcome('[{"id":1},\n{"id":\n{"id":2},\n{"id":3}\n]'), 'CORRUPT_DATA', /line 2: .* not valid JSON/));

  const faults = ['{"id":1,"tags":["a', '{"id":', '{"id":"x"}', '{"id":1,"tags":[', '{"id":1,"tags":{}}'];
  const isTorn = (id: number) => id % 97 === 0;
  const lines = Array.from({ length: 30_000 }, (_, id) =>
    isTorn(id) ? faults[id % 5]! : `{"id":${id},"tags":["a","b"]}`,
  );

  it.each(['one thread', 'workers only', 'a tiny budget, unoptimised'])('gets the same rows with %s', async (name) =>
    expect(await outcome(lines.join('\n'), SETTINGS[name], { schema: { id: 'int32', tags: ['string'] } })).toEqual({
      ids: [...lines.keys()].filter((id) => !isTorn(id)),
      rejected: [...lines.keys()].filter(isTorn).map((id) => [id + 1, lines[id]]),
    }),
  );
});
