import { count, desc, scanParquet } from 'spillway';
import { defineJobs } from 'spillway/cluster';

interface Sale {
  day: Date;
  region: string;
  product: string;
  price: string;
  qty: number;
}

/** What the workers and the client must agree on. */
export const QUEUE = { taskQueue: 'shop', version: '1' };

export const jobs = defineJobs({
  bestDays: ({ from }: { from: string }) =>
    scanParquet<Sale>('s3://shop/sales/')
      .filter((c) => c.day.gte(from))
      .groupBy('day', 'product')
      .agg((c) => ({ units: c.qty.sum(), orders: count() }))
      // A callback runs on the workers, each of which has this code.
      .deriveRows(({ product }) => ({ link: `/products/${product.toLowerCase()}` }))
      .sort(desc('units'), 'day', 'product')
      .output('parquet', 's3://shop/best-days/'),
});
