// Up to version 3.930 of the SDK, each command brought the steps that turn it into a request and parse its reply. Since
// then the client has them. Our commands are of the newer kind, so for an older client we supply those steps.
import type { S3Client } from '@aws-sdk/client-s3';
import type { Sdk } from './client.js';

const STEPS = ['serializerMiddleware', 'deserializerMiddleware'];

/** What our commands need and an older client lacks. */
export interface Supplement {
  readonly steps: S3Client['middlewareStack'];
  /** Settings that replace the client's own. */
  readonly config: object;
}

const supplements = new WeakMap<S3Client, Supplement | undefined>();

/** Undefined for a client that needs none. */
export function supplementFor(sdk: Sdk, client: S3Client): Supplement | undefined {
  if (!supplements.has(client)) {
    supplements.set(client, stepsOf(client.middlewareStack).includes(STEPS[0]!) ? undefined : supplement(sdk, client));
  }
  return supplements.get(client);
}

function supplement(sdk: Sdk, { config: own }: S3Client): Supplement {
  // It is only taken apart, and never sends a request.
  const { middlewareStack: steps, config } = new sdk.S3Client({
    region: own.region,
    credentials: own.credentials,
    // An older SDK is often kept for a store that refuses the checksums which later ones send unasked.
    requestChecksumCalculation: 'WHEN_REQUIRED',
  });
  for (const name of stepsOf(steps)) if (!STEPS.includes(name)) steps.remove(name);
  const { requestChecksumCalculation } = config;
  const missing = Object.entries(config).filter(([name]) => !(name in own));
  return { steps, config: { ...Object.fromEntries(missing), requestChecksumCalculation } };
}

function stepsOf(stack: S3Client['middlewareStack']): string[] {
  return stack.identify().map((line) => line.split(' ')[0]!);
}
