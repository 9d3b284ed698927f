import { Agent } from 'node:http';
import { S3Client, type S3ClientConfig } from '@aws-sdk/client-s3';
import { onTestFinished } from 'vitest';
import {
  type Fault,
  type LoopbackOptions,
  LoopbackS3,
  type S3Request,
} from '../../../../examples/support/loopback-s3.js';

/** A server with the bucket `b`, until the end of the test. */
export async function startServer(options?: LoopbackOptions): Promise<LoopbackS3> {
  const server = await LoopbackS3.start(options);
  server.createBucket('b');
  onTestFinished(() => server.close());
  return server;
}

/** A client such as a caller would pass, and a count of the sockets that it is using or waiting for. */
export function clientFor(server: LoopbackS3, config: S3ClientConfig = {}, maxSockets = 50) {
  const httpAgent = new Agent({ keepAlive: true, maxSockets });
  const s3 = new S3Client({ ...server.clientConfig, requestHandler: { httpAgent }, ...config });
  onTestFinished(() => s3.destroy());
  const busySockets = () => [httpAgent.sockets, httpAgent.requests].flatMap(Object.values).flat().length;
  return { s3, busySockets };
}

/** Gives the faults in turn to the requests of one operation, and then none. */
export function inTurn(operation: string, ...faults: (Fault | undefined)[]) {
  return (request: S3Request) => (request.operation === operation ? faults.shift() : undefined);
}

export const operations = (server: LoopbackS3): string[] => server.requests.map(({ operation }) => operation);

/** Fails one request in five, and goes through the kinds of fault in turn, so that a short run meets them all. */
export function seededFaults(seed: number) {
  let state = seed;
  const random = (): number => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
  const kinds: (() => Fault)[] = [
    () => ({ type: 'status', status: 500 }),
    () => ({ type: 'status', status: 503 }),
    () => ({ type: 'reset' }),
    () => ({ type: 'cut', afterBytes: Math.floor(2 ** (15 * random())) - 1 }),
    () => (random() < 0.5 ? { type: 'stall' } : { type: 'stall', afterBytes: 20 }),
    () => ({ type: 'wrong-range' }),
    () => ({ type: 'status', status: 200 }),
  ];
  const faults = {
    kinds: kinds.length,
    injected: 0,
    next: (): Fault | undefined => (random() < 1 / 5 ? kinds[faults.injected++ % kinds.length]!() : undefined),
  };
  return faults;
}
