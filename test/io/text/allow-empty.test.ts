import { join } from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { col, count, scanArrow, scanCsv, scanLines, scanNdjson, scanParquet, scanXlsx } from '../../../src/index.js';
import { backends } from '../../support/stores.js';
import { temporaryFolder } from '../../support/temporary-folder.js';

const folder = temporaryFolder();
const options = { schema: { id: 'int32', name: 'string' }, allowEmpty: true } as const;

describe.each([scanParquet, scanCsv, scanNdjson, scanArrow, scanXlsx])('%o with allowEmpty', (scan: typeof scanCsv) => {
  it.each([folder, join(folder, 'missing'), join(folder, '*/*.gz'), []].map((location) => [location]))(
    'gives no rows for a location that matches nothing (%#)',
    async (location) => {
      const rows = scan(location, { ...options, partitions: { day: 'date' }, fileColumn: 'file' });
      expect((await rows.schema()).fields.map(({ name, type }) => `${name} ${type}`)).toEqual([
        'id Int32',
        'name Utf8',
        'day Date32<DAY>',
        'file Utf8',
      ]);
      const totals = rows.filter(col('day').isNotNull()).agg({ rows: count(), sum: col('id').sum() });
      expect(await totals.toArray()).toEqual([{ rows: 0, sum: null }]);
      expect(await rows.join(rows.select('id'), { on: 'id' }).toArray()).toEqual([]);
    },
  );

  it('needs a schema', () => expect(() => scan(folder, { allowEmpty: true })).toThrow(/needs a schema/));
});

it('needs no schema for lines', async () => expect(await scanLines(folder, { allowEmpty: true }).count()).toBe(0));

it('lets steps name the columns that text might have had', async () =>
  expect(await scanCsv<{ other: string }>(folder, options).select('other').toArray()).toEqual([]));

describe.each(backends.filter(({ name }) => !/http|bytes/i.test(name)))('in $name', (backend) => {
  afterAll(() => backend.close());

  it('reads the entries of a list that do match', async () => {
    await backend.put('some.csv', Buffer.from('id,name\n1,a\n'));
    const locations = ['none/', 'some.csv', 'other.csv'].map((key) => backend.location(key));
    expect(await scanCsv(locations, { ...backend.options, ...options }).toArray()).toEqual([{ id: 1, name: 'a' }]);
    await expect(scanCsv(locations, backend.options).toArray()).rejects.toMatchObject({ code: 'NOT_FOUND' });
  });
});
