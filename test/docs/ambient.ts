// The names that the samples in the docs may use without declaring them.
import type { ServerResponse } from 'node:http';
import type { Readable } from 'node:stream';
import type { S3Client } from '@aws-sdk/client-s3';
import type { Decimal, Pipeline } from 'spillway';
import type { JobOutputs } from 'spillway/cluster';

interface Sale {
  customerId: number;
  day: Date;
  region: string;
  currency: string;
  price: Decimal;
  qty: number;
}

declare global {
  const sales: Pipeline<Sale>;
  const customers: Pipeline<{ id: number; name: string }>;
  const offers: Pipeline<{ region: string; from: Date; until: Date }>;
  const rates: Pipeline<{ day: Date; currency: string; rate: number }>;
  const stock: Pipeline<{ item: string; qty: number; stale: boolean | null }>;
  const deliveries: Pipeline<{ item: string; qty: number }>;
  const orders: Pipeline<{ id: bigint; placed: Date; region: string; comment: string; price: Decimal; qty: number }>;
  const events: Pipeline<{ user: string; time: Date }>;
  const sensor: Pipeline<{ at: Date; reading: number | null }>;
  const report: Pipeline<{ region: string; revenue: Decimal; orders: number }>;

  const jobs: { revenue: (args: { day: string }) => JobOutputs };
  const version: string;
  const client: S3Client;
  const cursor: Readable;
  const response: ServerResponse;
  const footerKey: Uint8Array;
  const salaryKey: Uint8Array;
  function unwrapKey(metadata: Uint8Array): Promise<Uint8Array>;
  function tierOf(customerId: number, options: { signal: AbortSignal }): Promise<string>;
}
