import { expectTypeOf } from 'vitest';
import { count, type Pipeline, type RunStats, writeWorkbook } from '../../../src/index.js';
import { sales } from './sales.js';

declare const unknown: Pipeline;
const regions = sales.groupBy('region').agg({ orders: count() });

sales.writeXlsx('a.xlsx', { formats: { price: '#,##0.00', id: '@' } });
sales.toReadable('xlsx', { formats: { day: 'mmm yyyy' } });
unknown.writeXlsx('a.xlsx', { formats: { anything: '0' } });
// @ts-expect-error There is no such column.
sales.writeXlsx('a.xlsx', { formats: { prize: '0.00' } });
// @ts-expect-error There is no such column.
sales.toReadable('xlsx', { formats: { prize: '0.00' } });
// @ts-expect-error A format is text.
sales.writeXlsx('a.xlsx', { formats: { price: 2 } });

expectTypeOf(
  writeWorkbook(
    'a.xlsx',
    {
      Sales: sales,
      Regions: { rows: regions, formats: { orders: '#,##0' } },
      Plain: { rows: sales },
      Other: { rows: unknown, formats: { anything: '0' } },
    },
    { timeZone: 'Europe/Oslo', memory: '64MiB' },
  ),
).toEqualTypeOf<Promise<RunStats>>();
writeWorkbook('a.xlsx', Object.fromEntries(['a', 'b'].map((name) => [name, { rows: sales, formats: { qty: '0' } }])));
writeWorkbook('a.xlsx', [
  ['Summary', regions],
  ['2026', { rows: sales, formats: { qty: '0' } }],
]);
writeWorkbook('a.xlsx', new Map(['2026', '2025'].map((name) => [name, { rows: sales, formats: { qty: '0' } }])));
// @ts-expect-error The column is one of another sheet.
writeWorkbook('a.xlsx', { Sales: sales, Regions: { rows: regions, formats: { orders: '0', price: '0.00' } } });
// @ts-expect-error A sheet is a pipeline.
writeWorkbook('a.xlsx', { Sales: [{ id: 1 }] });
// @ts-expect-error Formats belong to a sheet.
writeWorkbook('a.xlsx', { Sales: sales }, { formats: { price: '0' } });
