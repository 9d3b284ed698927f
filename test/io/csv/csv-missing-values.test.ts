import { describe, expect, it } from 'vitest';
import { col, scanCsv } from '../../../src/index.js';
import { day, expectFailure } from '../../support/text-files.js';

const scan = (texts: readonly string[], options?) =>
  scanCsv(Buffer.from(`id,v\n${texts.map((text, id) => `${id},${text}\n`).join('')}`), options);
const values = async (texts: readonly string[], options?) => (await scan(texts, options).toArray()).map(({ v }) => v);

describe('a word for null', () => {
  it.each(['NULL', 'null', 'NA', 'n/a', '\\N', 'None', '#N/A', '#DIV/0!', '<NA>', '-', '..', '?'])(
    'such as %s is refused among numbers, and read once it is listed',
    async (word) => {
      const texts = ['9.5', word, '10.5'];
      const advice = `Pass nullValues: ['${word.replace('\\', '\\\\')}'], or declare it 'string' in schema.`;
      await expect(
        scan(texts)
          .agg({ most: col('v').max() })
          .toArray(),
      ).rejects.toThrow(advice);
      expect(await values(texts, { nullValues: [word] })).toEqual([9.5, null, 10.5]);
    },
  );

  it('is refused among dates and booleans, with the words that are listed already', async () => {
    const texts = ['2026-01-31', 'NaT', 'x', '"NULL"'];
    const message = /line 3: "NaT" in column "v".*dates.*nullValues: \['x', 'NaT', 'NULL'\]/;
    await expectFailure(values(texts, { nullValues: ['x'] }), 'INVALID_VALUE', message);
    expect(await values(texts, { nullValues: ['x', 'NaT', 'NULL'] })).toEqual([day('2026-01-31'), null, null, null]);
    await expectFailure(values(['true', 'NA']), 'INVALID_VALUE', /booleans.*nullValues/);
  });

  it('is named before a sum can fail on text', () =>
    expectFailure(
      scan(['1', 'NA'])
        .agg({ sum: col('v').sum() })
        .toArray(),
      'INVALID_VALUE',
      /nullValues/,
    ));

  it('stays text among words, by declaration, and with an empty list', async () => {
    expect(await values(['NA', 'FR'])).toEqual(['NA', 'FR']);
    expect(await values(['1', 'NA'], { schema: { v: 'string' } })).toEqual(['1', 'NA']);
    expect(await values(['1', 'NA'], { nullValues: [] })).toEqual(['1', 'NA']);
  });

  it('does not stop a run that leaves its column alone', async () =>
    expect(await scan(['1', 'NA']).select('id').toArray()).toEqual([{ id: 0 }, { id: 1 }]));
});

describe('a column without values in the sample', () => {
  const ROWS = 14_000;
  const late = (usual: string, text: string, options?) =>
    scan([...Array(ROWS).fill(usual), text], { sampleSize: 1, ...options }).filter(col('id').eq(ROWS));

  it.each([
    ['', '9'],
    ['', '-.5'],
    ['', '"1,5"'],
    ['', '2026-01-31T10:00:00Z'],
    ['', '31 Jan 2026'],
    ['\\N', '9'],
  ])('is refused if %j gives way to %s', async (usual, text) => {
    const message = new RegExp(`line ${ROWS + 2}: .*column "v".*schema.*nullValues`);
    await expectFailure(late(usual, text).toArray(), 'SCHEMA_MISMATCH', message);
    expect(await late(usual, text).select('id').toArray()).toEqual([{ id: ROWS }]);
  });

  it('is read as declared', async () => {
    expect(await late('', '9', { schema: { v: 'int8' } }).toArray()).toEqual([{ id: ROWS, v: 9 }]);
    expect(await late('', '9', { schema: { v: 'string' } }).toArray()).toEqual([{ id: ROWS, v: '9' }]);
  });

  it.each(['late', '12 Main St', '3rd'])('takes text such as %j', async (v) =>
    expect(await late('', v).toArray()).toEqual([{ id: ROWS, v }]),
  );
});

describe('a year of two digits', () => {
  it.each<[string[], boolean]>([
    [['31/01/26'], true],
    [['1/31/26'], false],
    [['31-Jan-26'], true],
    [['31.01.26', '01.02.26'], true],
  ])('in %j is offered the one option that reads it', async (texts, dayFirst) => {
    await expectFailure(
      values(texts),
      'INVALID_VALUE',
      new RegExp(`two digits.*pass dayFirst: ${dayFirst}, or declare`),
    );
    expect((await values(texts, { dayFirst }))[0]).toEqual(day('2026-01-31'));
  });

  it('is offered the order that another column shows, and both if none does', async () => {
    const file = scanCsv(Buffer.from('a,b\n01/02/26,01/31/26\n'));
    await expectFailure(file.toArray(), 'INVALID_VALUE', /column "a".*pass dayFirst: false, or declare/);
    await expectFailure(
      values(['01/02/26']),
      'INVALID_VALUE',
      /dayFirst: true for day, month, year or dayFirst: false/,
    );
  });
});
