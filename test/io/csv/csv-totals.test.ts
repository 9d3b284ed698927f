import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { col, scanCsv } from '../../../src/index.js';
import { temporaryFolder } from '../../support/temporary-folder.js';
import { expectFailure, inChunks } from '../../support/text-files.js';

const scan = (text: string, options?) => scanCsv(Buffer.from(text), options);
const SALES = 'region,amount\nnorth,10\nsouth,20\n';

/** Expects the refusal, and returns the options that it advises. */
async function adviceOf(work: Promise<unknown>): Promise<{ skipFooter: number }> {
  await expectFailure(work, 'INVALID_VALUE', /line \d+: .*row of totals/);
  const { message } = (await work.catch((error) => error)) as Error;
  return { skipFooter: Number(/skipFooter: (\d+)/.exec(message)![1]) };
}

describe('a last row of totals is refused, with advice that leaves the two rows above it', () => {
  const labels = [
    'Total',
    'TOTAL:',
    'Totals',
    'Grand Total',
    'Sum',
    '** total **',
    'Gesamt',
    'Итого',
    '合计',
    'Totalt',
    'Total sales',
    'Total (EUR)',
  ];
  it.each<[string, object?]>([
    ...labels.map((label): [string] => [`${SALES}${label},30\n`]),
    [`${SALES}\n,\n"Total","30"\n\n,\n\n`],
    [`${SALES}Total,30\n\n"Source: shop,\nas of May",\nExported:,2026-01-31\n`],
    [`${SALES}Total,30\nAverage,15`],
    [`${SALES}Total,30\n(2 rows)\n`, { skipFooter: 1 }],
    [`${SALES}Total,30\n`, { schema: { region: 'string', amount: 'decimal(9,2)' } }],
    ['region,mean\nnorth,10\nsouth,20\nGrand Total,16\n'],
    ['amount,region\n10,north\n20,south\n30,Total\n'],
    ['id,region,amount\n1,north,1\n2,south,2\n,Total,3\n'],
    ['region,qty,price\nnorth,2,10.5\nsouth,3,11.5\nTotal,5,11\n'],
    ['region,share\nnorth,33.3%\nsouth,66.6%\nTotal,100.0%\n'],
    ['region,amount\nnorth,"$1,000.50"\nsouth,($200.25)\nTotal,$800.25\n'],
    ['region;amount\nnorth;1.000,5\nsouth;-2,25\nSumme;998,25\n', { thousands: '.' }],
    ['note,day,price\na,2026-01-01,5\nb,2026-01-02,7\n,Total,6\n,,\n'],
    ['year,price\n2025,5\n2026,7\nTotal,6\n', { schema: { year: 'int32' } }],
    // An average, a distinct count, the total of more rows, and formulas that were not calculated.
    ...['15', '25', '1200', '0', ''].map((figure): [string] => [`${SALES}Total,${figure}\n`]),
    [`${SALES}Sum:,31\n\nSource: shop,\n`],
    ['region,unit,amount\nnorth,kg,1.4\nsouth,kg,1.4\nTOTAL,-,3\n'],
    ['name,status\nann,open\nbo,closed\nTotal,2\n'],
    ['name,status\nann,open\nbo,closed\nTotal,2 tickets\n'],
    ['task,time\nplan,1:30\nbuild,2:15\nTotal,3:45\n'],
    ['region,amount\nnorth,USD 10\nsouth,USD 20\nTotal,USD 30\n'],
    ['amount\n10\n20\nTotal: 30\n'],
  ])('in %j', async (text, options) => {
    const advice = await adviceOf(scan(text, options).toArray());
    expect(await adviceOf(scanCsv(inChunks(text, 1), options).count())).toEqual(advice);
    expect(await scan(text, { ...options, ...advice }).count()).toBe(2);
  });
});

it.each([
  'company,revenue\nShell,10\nBP,20\nTotal,5\n',
  'company,country,revenue\nShell,UK,10\nBP,UK,20\nTotal,France,25\n',
  'company,revenue\nShell,10\nBP,20\nTotal,25\nEni,\n',
  'function,calls\nabs,10\nround,20\nsum,25\n',
  'metric,value\nCount,10\nTotal,250\nAverage,25\n',
  'company,revenue\nShell,10\nBP,20\nTotal,30\nEni,5\n',
  'company,revenue\nShell,10\nBP,20\nTotal Energies,30\n',
  'company,revenue\nShell,10\nBP,20\nEni,30\nRepsol,40\nTotal Energies,50\n',
  'company,revenue\nTotal,0\n',
  'id,company\n1,Shell\n2,BP\n3,Eni\n4,Total\n5,Total\n',
  'rank,company\n1,Shell\n2,BP\n3,Total\n',
  'company,rank,revenue\nShell,1,90\nBP,2,70\nTotal,3,60\n',
  'company,listed,revenue\nShell,1,90\nBP,0,70\nTotal,1,60\n',
  'company,quarter\nShell,Q1\nBP,Q2\nTotal,Q3\n',
  'company\nShell\nBP\nTotal\n',
  'floor,rooms\n1,5\n2,6\nAll,2\n',
])('a row that only says so is data, in %j', async (text) =>
  expect(await scan(text).toArray()).toHaveLength(text.split('\n').length - 2),
);

it('takes no JSON for a label', async () =>
  expect(await scan('a\n"{""total"":1}"\n', { schema: { a: 'variant' } }).toArray()).toEqual([{ a: { total: 1 } }]));

it('keeps the row with skipFooter: 0', async () =>
  expect(await scan(`${SALES}Total,30\n`, { skipFooter: 0 }).count()).toBe(3));

it('advises a filter where there are subtotals too', async () => {
  const text = 'region,amount\na,1\nb,9\nSubtotal,10\nc,5\nd,15\nSubtotal,20\nTotal,30\n';
  for (const file of [text, text.replace('Total,30', 'Total,35')])
    expect(await adviceOf(scan(file).count())).toEqual({ skipFooter: 0 });
});

describe('in a file far longer than the sample', () => {
  const ROWS = 40_000;
  const options = { sampleSize: 1 };
  const ids = Array.from({ length: ROWS }, (_, id) => id);
  const body = `id,name,amount,change\n${ids.map((id) => `${id},n${id % 7},${id}.25,${id % 2 ? -id : id}\n`).join('')}`;
  const amount = (ROWS * (ROWS - 1)) / 2 + ROWS / 4;

  it('totals are noticed whichever columns the run reads', async () => {
    const text = `${body},Total,${amount},\n`;
    for (const name of ['amount', 'name'])
      expect(
        await adviceOf(
          scan(text, options)
            .agg({ most: col(name).max() })
            .toArray(),
        ),
      ).toEqual({ skipFooter: 1 });
    await adviceOf(scan(text, options).count({ memory: '1MiB' }));
    await adviceOf(scan(`${body}Total,,,\n`, options).toArray());
  });

  it('so is a total of numbers that nearly cancel', () =>
    adviceOf(
      scan(`${body},Total,,${-ROWS / 2}\n`, options)
        .agg({ sum: col('change').sum() })
        .toArray(),
    ));

  it('a company is not', async () => {
    const rows = scan(`${body}${ROWS},Total,99999.5,7\n`, options);
    expect(await rows.count()).toBe(ROWS + 1);
    expect(await rows.agg({ sum: col('amount').sum() }).toArray()).toEqual([{ sum: amount + 99999.5 }]);
  });
});

describe('among several files', () => {
  const folder = temporaryFolder();

  it('each has its own totals, and the advice for files that differ works', async () => {
    writeFileSync(join(folder, 'a.csv'), SALES);
    writeFileSync(join(folder, 'b.csv'), 'region,amount\neast,3\nwest,4\nTotal,7\n');
    const files = join(folder, '*.csv');
    await expectFailure(scanCsv(files).count(), 'INVALID_VALUE', /b\.csv", line 4: .*"Total" in column "region"/);
    expect(await scanCsv(files, { skipFooter: 0 }).filter(col('region').neq('Total')).count()).toBe(4);
  });

  it('those of a written folder have only data', async () => {
    await scan(`${SALES}Total,30\n`, { skipFooter: 0 }).writeCsv(`${folder}/written/`, { maxFileSize: '1MiB' });
    expect(await scanCsv(`${folder}/written/`).count()).toBe(3);
    await scan('Price in euros\n\nfree\n1\n2\n', { skipRows: 0 }).writeCsv(`${folder}/titled/`, {
      maxFileSize: '1MiB',
    });
    expect(await scanCsv(`${folder}/titled/`).count()).toBe(4);
  });
});
