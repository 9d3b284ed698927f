import type { S3ClientConfig } from '@aws-sdk/client-s3';
import { Presets, SingleBar } from 'cli-progress';
import { count, desc, scanParquet } from 'spillway';

const schema = { day: 'date', region: 'string', price: 'decimal(12,2)', qty: 'int32' } as const;

/** Streams the sales in S3 into a CSV file of revenue by region, and gives the run's stats. */
export async function writeRevenueReport(s3: S3ClientConfig, destination: string) {
  const bar = new SingleBar({ format: '{bar} {percentage}%', noTTYOutput: true }, Presets.shades_classic);
  bar.start(1, 0);
  try {
    return await scanParquet('s3://shop/sales/**/*.parquet', { schema, s3 })
      .filter((c) => c.day.gte('2026-01-01'))
      .groupBy('region')
      .agg((c) => ({ revenue: c.price.mul(c.qty).sum(), orders: count() }))
      .sort(desc('revenue'))
      .writeCsv(destination, { memory: '256MiB', onProgress: ({ fraction }) => bar.update(fraction ?? 0) });
  } finally {
    bar.stop();
  }
}
