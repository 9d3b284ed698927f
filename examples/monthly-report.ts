import type { S3ClientConfig } from '@aws-sdk/client-s3';
import {
  coalesce,
  count,
  dateRange,
  desc,
  type RunStats,
  rowNumber,
  scanParquet,
  scanXlsx,
  when,
  writeWorkbook,
} from 'spillway';

const SALE = { day: 'date', customerId: 'int32', category: 'string', amount: 'decimal(12,2)' } as const;
const CUSTOMER = { Id: 'int32', Name: 'string', Segment: 'string' } as const;

const MONEY = '#,##0.00';
const PERCENT = '0.0%';

export interface MonthlyReport {
  readonly year: number;
  /** From 1 to 12. */
  readonly month: number;
  /** The path of the customers' spreadsheet. */
  readonly customers: string;
  readonly workbook: string;
  readonly s3: S3ClientConfig;
}

/** Writes four sheets on a month and on its year so far, from one read of the sales in S3. */
export function writeMonthlyReport({ year, month, customers, workbook, s3 }: MonthlyReport): Promise<RunStats> {
  const startOf = (number: number) => new Date(Date.UTC(year, number - 1));
  const [start, end] = [startOf(month), startOf(month + 1)];

  // The folders are named like year=2026/month=3, so those of other years and of later months are never opened.
  const sales = scanParquet('s3://shop/sales/', { schema: SALE, partitions: { year: 'int32', month: 'int32' }, s3 })
    .filter((c) => c.year.eq(year).and(c.month.lte(month)))
    .groupBy('day', 'customerId', 'category')
    .agg((c) => ({ amount: c.amount.sum(), orders: count() }));

  const thisMonth = sales
    .filter((c) => c.day.gte(start))
    .join(scanXlsx(customers, { schema: CUSTOMER }), { on: { customerId: 'Id' }, type: 'left' });

  const calendar = dateRange(startOf(1), end)
    .join(sales, { on: { date: 'day' }, type: 'left' })
    .groupBy('date')
    .agg((c) => ({ Revenue: coalesce(c.amount.sum(), 0), Orders: coalesce(c.orders.sum(), 0) }));

  const months = calendar
    .groupBy((c) => ({ Month: c.date.truncate('month') }))
    .agg((c) => ({ Revenue: c.Revenue.sum() }))
    .derive((c) => ({ Change: c.Revenue.div(c.Revenue.lag().over({ orderBy: 'Month' })).sub(1) }))
    .sort('Month');

  const total = thisMonth.agg((c) => ({ amount: c.amount.sum() })).scalar();
  const topTen = thisMonth
    .groupBy('customerId', 'Name')
    .agg((c) => ({ amount: c.amount.sum() }))
    .derive({ place: rowNumber().over({ orderBy: [desc('amount'), 'customerId'] }) })
    .groupBy((c) => ({
      Place: when(c.place.lte(10), c.place),
      Customer: when(c.place.gt(10), 'Other').otherwise(coalesce(c.Name, 'Not in the list')),
    }))
    .agg((c) => ({ Revenue: c.amount.sum(), Share: c.amount.sum().div(total) }))
    .sort('Place');

  const days = calendar
    .filter((c) => c.date.gte(start))
    .select((c) => ({ Day: c.date, Weekday: c.date.format('%a'), Revenue: c.Revenue, Orders: c.Orders }))
    .sort('Day');

  // There is a column for each category that was sold.
  const segments = thisMonth
    .groupBy((c) => ({ Segment: coalesce(c.Segment, 'Unknown') }))
    .pivot('category', (c) => c.amount.sum())
    .sort('Segment');

  return writeWorkbook(workbook, {
    Months: { rows: months, formats: { Month: 'mmm yyyy', Revenue: MONEY, Change: PERCENT } },
    'Top ten': { rows: topTen, formats: { Revenue: MONEY, Share: PERCENT } },
    Days: { rows: days, formats: { Revenue: MONEY } },
    Segments: segments,
  });
}
