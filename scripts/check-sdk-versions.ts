// Checks that a caller's S3Client works when it comes from another version of the SDK than ours.
// It needs the npm registry, and a build in dist/.
import { deepStrictEqual, ok, rejects, strictEqual } from 'node:assert';
import { execFile } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { type Fault, LoopbackS3 } from '../examples/support/loopback-s3.js';

type Sdk = typeof import('@aws-sdk/client-s3');

/** The oldest that we support, the first that sends checksums unasked, and those around the change of serialisers. */
const VERSIONS = { '3.700.0': '2024-11-27', '3.729.0': '2025-01-17', '3.930.0': '2025-11-14', '3.931.0': '2025-11-15' };

process.env.AWS_EC2_METADATA_DISABLED = 'true';
const built = new URL('../dist/index.js', import.meta.url).href;
const { range, scanCsv }: typeof import('../src/index.js') = await import(built);

/** With its dependencies as they were on the given day, which is how a lock file keeps them. */
async function install(version: string, day: string, folder: string): Promise<Sdk> {
  const flags = ['--prefix', folder, '--before', day, '--no-audit', '--no-fund', '--prefer-offline'];
  await promisify(execFile)('npm', ['install', ...flags, `@aws-sdk/client-s3@${version}`]);
  return createRequire(join(folder, 'index.js'))('@aws-sdk/client-s3');
}

async function exercise(sdk: Sdk, server: LoopbackS3): Promise<void> {
  const s3 = new sdk.S3Client(server.clientConfig);
  s3.middlewareStack.add(
    (next) => (args) => {
      (args.request as { headers: Record<string, string> }).headers['x-caller'] = 'seen';
      return next(args);
    },
    { step: 'build' },
  );
  const steps = s3.middlewareStack.identify();
  const count = (location: string) => scanCsv(location, { s3 }).count();
  const faults: Fault[] = [{ type: 'status', status: 503 }, { type: 'reset' }];
  const headers = { 'x-amz-bucket-region': 'eu-west-1' };
  server.fault = ({ region }) =>
    region === 'eu-west-1' ? faults.shift() : { type: 'status', status: 301, code: 'PermanentRedirect', headers };

  const objectOptions = { SSECustomerAlgorithm: 'AES256', SSECustomerKey: Buffer.alloc(32, 1) };
  await range(0, 10).writeCsv('s3://b/a b+é.csv', { s3, write: { objectOptions } });
  ok(server.requests.at(-1)!.headers['x-amz-server-side-encryption-customer-key-md5']);
  strictEqual(await count('s3://b/a b+é.csv'), 10);
  await range(0, 1_000_000).writeCsv('s3://b/large.csv', { s3, write: { partSize: '5MiB' } });
  strictEqual(await count('s3://b/large.csv'), 1_000_000);
  for (const rows of [100, 50]) {
    const table = range(0, rows).derive((c) => ({ key: c.id.mod(5) }));
    await table.writeCsv('s3://b/table/', { s3, partitionBy: 'key', mode: 'overwrite' });
    strictEqual(await count('s3://b/table/'), rows);
  }
  await rejects(count('s3://b/missing'), { code: 'NOT_FOUND' });

  const operations = new Set(server.requests.map(({ operation }) => operation));
  deepStrictEqual([...operations].sort(), ['COMPLETE', 'CREATE', 'DELETE', 'GET', 'LIST', 'PART', 'PUT']);
  ok(server.requests.every(({ signed, headers }) => signed && headers['x-caller'] === 'seen'));
  // The client is as it was, and still takes its own commands.
  deepStrictEqual(s3.middlewareStack.identify(), steps);
  server.reset();
  strictEqual((await s3.send(new sdk.ListObjectsV2Command({ Bucket: 'b', Prefix: 'large' }))).KeyCount, 1);
  s3.destroy();
}

for (const [version, day] of Object.entries(VERSIONS)) {
  const folder = await mkdtemp(join(tmpdir(), 'spillway-sdk-'));
  const server = await LoopbackS3.start({ pageSize: 3 });
  try {
    server.createBucket('b');
    await exercise(await install(version, day, folder), server);
    console.log(`ok      an S3Client of version ${version}`);
  } catch (error) {
    console.error(`FAILED  an S3Client of version ${version}`, error);
    process.exitCode = 1;
  } finally {
    await server.close();
    await rm(folder, { recursive: true });
  }
}
