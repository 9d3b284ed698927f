import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { pipeline } from 'node:stream/promises';
import type { S3ClientConfig } from '@aws-sdk/client-s3';
import { count, desc, MemoryBudget, scanParquet } from 'spillway';

const schema = { region: 'string', price: 'decimal(12,2)', qty: 'int32' } as const;

const DOWNLOADS = new Map<string | undefined, { format: 'csv' | 'xlsx'; type: string }>([
  ['/revenue.csv', { format: 'csv', type: 'text/csv; charset=utf-8' }],
  ['/revenue.xlsx', { format: 'xlsx', type: 'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet' }],
]);

/** Streams a report on the sales in S3 as CSV or XLSX, and stops reading them when the client leaves. */
export function createReportServer(s3: S3ClientConfig): Server {
  const memory = new MemoryBudget('256MiB'); // For all requests together.
  const report = scanParquet('s3://shop/sales/', { schema, s3 })
    .groupBy('region')
    .agg((c) => ({ revenue: c.price.mul(c.qty).sum(), orders: count() }))
    .sort(desc('revenue'));

  return createServer(async (request, response) => {
    const download = DOWNLOADS.get(request.url);
    if (!download) return void response.writeHead(404).end();

    const client = new AbortController();
    response.once('close', () => response.errored || client.abort());
    try {
      const body = report.toReadable(download.format, { memory, signal: client.signal });
      // Until the first bytes are ready, a failure can still get its own status. Later it cuts the connection.
      await once(body, 'readable');
      response.writeHead(200, { 'content-type': download.type, 'content-disposition': 'attachment' });
      await pipeline(body, response);
    } catch (error) {
      if (client.signal.aborted) return;
      console.error(error);
      if (!response.headersSent) response.writeHead(500).end();
    }
  });
}
