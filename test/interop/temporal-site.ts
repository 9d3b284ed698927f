// Temporal's server, a bucket on MinIO, and three worker processes. Each worker reaches MinIO through a proxy of its own.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { createRequire } from 'node:module';
import { ListObjectsV2Command, S3Client } from '@aws-sdk/client-s3';
import { Client, Connection } from '@temporalio/client';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { afterAll, beforeAll, beforeEach } from 'vitest';
import { TemporalServer } from '../../examples/support/temporal-server.js';
import { temporalCluster } from '../../src/temporal/index.js';
import { backends } from '../support/stores.js';
import { temporaryFolder } from '../support/temporary-folder.js';
import { beside, required } from './peers.js';

const QUEUE = { taskQueue: 'test', version: 'v1' };

/** `intercept` hears of each request before and after MinIO has it. It may wait, and may give 'reset' or a status to fail it. */
async function startProxy(endpoint, intercept) {
  const server = createServer(async (incoming, response) => {
    const { method, url, headers } = incoming;
    async function fails(when) {
      const fault = await intercept(`${when} ${method} ${url}`);
      if (fault === 'reset') response.destroy();
      else if (fault) response.writeHead(fault).end('<Error><Code>InternalError</Code></Error>');
      return fault;
    }
    try {
      const body = Buffer.concat(await incoming.toArray());
      if (await fails('before')) return;
      const { expect: _, ...others } = headers;
      const [reply] = await once(request(endpoint, { method, path: url, headers: others }).end(body), 'response');
      const bytes = Buffer.concat(await reply.toArray());
      if (!(await fails('after'))) response.writeHead(reply.statusCode, reply.headers).end(bytes);
    } catch {
      response.destroy();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server;
}

export function temporalSite() {
  required('SPILLWAY_TEST_S3_ENDPOINT');
  const folder = temporaryFolder();
  const minio = backends.find(({ name }) => name === 'MinIO');
  const workflows = { codePath: `${folder}/workflow.js` };
  const closing = [];

  async function addWorker() {
    const { s3 } = minio.options;
    const proxy = await startProxy(s3.endpoint, (line) => site.intercept?.(line, worker));
    closing.push(() => proxy.close().closeAllConnections());
    const options = {
      ...QUEUE,
      workflows,
      address: site.server.address,
      scratch: minio.location('scratch/'),
      s3: { ...s3, endpoint: `http://127.0.0.1:${proxy.address().port}` },
    };
    const worker = {
      start() {
        worker.child = fork(beside('temporal-worker.mjs'), [JSON.stringify(options)], { execArgv: [] });
        worker.child.on('message', (message) => site.errors.push(message));
        worker.exit = once(worker.child, 'exit');
      },
      /** Gives the exit code. */
      async replace(signal) {
        worker.child.kill(signal);
        const [code] = await worker.exit;
        worker.start();
        return code;
      },
    };
    worker.start();
    closing.push(() => worker.child.kill('SIGKILL') && worker.exit);
  }

  const site = {
    minio,
    /** What the workers have given to `onError`. */
    errors: [],
    async connect(options) {
      const cluster = await temporalCluster({
        ...QUEUE,
        address: site.server.address,
        ...options,
      });
      closing.push(cluster.close);
      return cluster;
    },
    async keys(Prefix) {
      const [client, Bucket] = [new S3Client(minio.options.s3), new URL(minio.location('')).host];
      const { Contents = [] } = await client
        .send(new ListObjectsV2Command({ Bucket, Prefix }))
        .finally(() => client.destroy());
      return Contents.map(({ Key }) => Key);
    },
    /** The histories of a run's workflow and of its children, each with its size in bytes. */
    async histories(id) {
      const handle = site.client.workflow.getHandle(id);
      const [{ events }, { historySize }] = await Promise.all([handle.fetchHistory(), handle.describe()]);
      const children = events.flatMap(
        (event) => event.startChildWorkflowExecutionInitiatedEventAttributes?.workflowId ?? [],
      );
      const all = [{ events, bytes: historySize }];
      for (const child of children) all.push(...(await site.histories(child)));
      return all;
    },
  };

  beforeAll(async () => {
    site.server = await TemporalServer.start(`${folder}/temporal.db`);
    closing.push(() => site.server.close());
    await minio.put('other', Uint8Array.of(0));
    closing.push(() => minio.close());
    const workflowsPath = createRequire(import.meta.url).resolve('spillway/temporal/workflow');
    writeFileSync(
      workflows.codePath,
      (await bundleWorkflowCode({ workflowsPath, logger: new DefaultLogger('ERROR') })).code,
    );
    await Promise.all([1, 2, 3].map(addWorker));
    site.client = new Client({ connection: await Connection.connect({ address: site.server.address }) });
    closing.push(() => site.client.connection.close());
  });
  beforeEach(() => {
    site.intercept = undefined;
    site.errors = [];
  });
  afterAll(async () => {
    for (const close of closing.reverse()) await close();
  });
  return site;
}

/** The payloads in some events of a history. */
export function payloadsIn(value) {
  if (value?.metadata && value.data) return [Buffer.from(value.data)];
  return typeof value === 'object' && value !== null && !ArrayBuffer.isView(value)
    ? Object.values(value).flatMap(payloadsIn)
    : [];
}
