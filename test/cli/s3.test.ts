import { afterAll, afterEach, beforeEach, expect, it, vi } from 'vitest';
import { LoopbackS3 } from '../../examples/support/loopback-s3.js';
import { outputOf, spillway } from './command.js';

const s3 = await LoopbackS3.start();
const { credentials } = s3.clientConfig;
const store = ['--endpoint', s3.endpoint];
const SALES = 'id,region\n1,north\n2,south\n';
s3.put('shop', 'in/sales.CSV', Buffer.from(SALES));

beforeEach(() => {
  for (const name of ['AWS_PROFILE', 'AWS_REGION', 'AWS_DEFAULT_REGION']) vi.stubEnv(name, undefined);
  vi.stubEnv('AWS_ACCESS_KEY_ID', credentials.accessKeyId);
  vi.stubEnv('AWS_SECRET_ACCESS_KEY', credentials.secretAccessKey);
});
afterEach(() => vi.unstubAllEnvs());
afterAll(() => s3.close());

it('reads a prefix by the files in it, and writes a folder', async () => {
  await outputOf(['convert', 's3://shop/in', 's3://shop/out/', '--partition-by', 'region', ...store]);
  expect(s3.keys('shop')).toContainEqual(expect.stringMatching(/^out\/region=north\/.*\.parquet$/));
  expect(await outputOf(['convert', 's3://shop/out/', '-', '--anonymous', ...store])).toBe(SALES);
});

it('reads an object without an extension by its first bytes', async () => {
  await outputOf(['convert', 's3://shop/in/', 's3://shop/athena/20260101_0', '--to', 'parquet', ...store]);
  expect(await outputOf(['count', 's3://shop/athena/', ...store])).toBe('2\n');
});

it('replaces no object that it reads', async () => {
  for (const to of [['s3://shop/in/sales.CSV'], ['s3://shop/in/', '--mode', 'overwrite']]) {
    expect(await spillway(['convert', 's3://shop/in/', ...to, ...store])).toMatchObject({ code: 2 });
  }
  expect(String(await s3.get('shop', 'in/sales.CSV'))).toBe(SALES);
});
