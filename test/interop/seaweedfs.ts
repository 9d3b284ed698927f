// Starts SeaweedFS on loopback, for its S3 and its Iceberg REST catalog.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { required, run } from './peers.js';

const CREDENTIALS = { accessKeyId: 'spillway', secretAccessKey: 'spillway-test-only' };
const PORTS = [
  's3.port',
  's3.port.iceberg',
  's3.port.grpc',
  ...['master', 'volume', 'filer'].flatMap((part) => [`${part}.port`, `${part}.port.grpc`]),
];

async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

export async function startSeaweedFS(folder) {
  const { accessKeyId: accessKey, secretAccessKey: secretKey } = CREDENTIALS;
  const identity = {
    name: accessKey,
    credentials: [{ accessKey, secretKey }],
    actions: ['Admin', 'Read', 'Write', 'List'],
  };
  writeFileSync(join(folder, 's3.json'), JSON.stringify({ identities: [identity] }));
  const ports = await freePorts(PORTS.length);
  const flags = {
    ...Object.fromEntries(PORTS.map((name, place) => [name, ports[place]])),
    dir: folder,
    ip: '127.0.0.1',
    'ip.bind': '127.0.0.1',
    'master.telemetry': false,
    'master.peers': 'none',
    'volume.max': 200,
    'filer.localSocket': join(folder, 'filer.sock'),
    s3: true,
    's3.localSocket': join(folder, 's3.sock'),
    's3.config': join(folder, 's3.json'),
  };
  const server = spawn(
    required('SPILLWAY_TEST_WEED'),
    ['server', ...Object.entries(flags).map(([name, value]) => `-${name}=${value}`)],
    {
      cwd: folder,
      stdio: 'ignore',
      // A new master pauses after each volume that it creates, so it is told to create one at a time.
      env: { ...process.env, WEED_MASTER_VOLUME_GROWTH_COPY_1: '1' },
    },
  );
  const exit = once(server, 'exit');
  const close = () => server.kill('SIGKILL') && exit;
  const [endpoint, uri] = ports.map((port) => `http://127.0.0.1:${port}`);
  const curl = (...args) =>
    run('curl', [
      '--fail',
      '--silent',
      '--noproxy',
      '*',
      '--retry',
      '60',
      '--retry-delay',
      '1',
      '--retry-all-errors',
      ...args,
    ]);
  try {
    const signed = ['--aws-sigv4', 'aws:amz:us-east-1:s3tables', '--user', `${accessKey}:${secretKey}`];
    await curl(
      ...signed,
      '--header',
      'X-Amz-Target: S3Tables.CreateTableBucket',
      '--header',
      'Content-Type: application/x-amz-json-1.1',
      '--data',
      '{"name":"warehouse"}',
      endpoint,
    );
    await curl('--json', '{"namespace":["shop"]}', `${uri}/v1/namespaces`);
  } catch (error) {
    await close();
    throw error;
  }
  return { uri, s3: { endpoint, region: 'us-east-1', forcePathStyle: true, credentials: CREDENTIALS }, close };
}
