import type { S3ClientConfig } from '@aws-sdk/client-s3';
import { isPlainObject } from '../../../errors/messages.js';
import { CachedValue, renewalTime } from './cached-value.js';
import { type CatalogJson, type CatalogProperties, propertiesOf } from './reply.js';

/** However soon renewed credentials expire, and if renewing fails, the catalog is not asked again before this. */
const LEAST_RENEWAL_INTERVAL_MS = 1000;

interface VendedKeys {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string | undefined;
  readonly expiration?: Date | undefined;
}

/** The S3 settings for the locations that start with a prefix. */
export interface StorageGrant {
  readonly prefix: string;
  readonly settings: S3ClientConfig;
  readonly keys: VendedKeys | undefined;
}

/** The grants in a reply, with the longest prefix first. The last has the table's `config`, and matches anything. */
export function grantsIn(json: CatalogJson, catalogProperties: CatalogProperties): StorageGrant[] {
  const shared = [catalogProperties, propertiesOf(json.config)];
  const listed: unknown[] = Array.isArray(json['storage-credentials']) ? json['storage-credentials'] : [];
  return listed
    .filter(isPlainObject)
    .flatMap(({ prefix, config }) =>
      typeof prefix === 'string' ? grant(prefix, [...shared, propertiesOf(config)]) : [],
    )
    .sort((left, right) => right.prefix.length - left.prefix.length)
    .concat(grant('', shared));
}

/** Later layers of properties override earlier ones. The keys all come from one layer, since they only work together. */
function grant(prefix: string, layers: readonly CatalogProperties[]): StorageGrant {
  const last = <Value>(valueIn: (layer: CatalogProperties) => Value) => layers.map(valueIn).findLast(Boolean);
  const region = last((layer) => layer['s3.region'] || layer['client.region']);
  const endpoint = last((layer) => layer['s3.endpoint']);
  const pathStyle = last((layer) => layer['s3.path-style-access']);
  const settings = {
    ...(region && { region }),
    ...(endpoint && { endpoint }),
    ...(pathStyle && { forcePathStyle: pathStyle.toLowerCase() === 'true' }),
  };
  return { prefix: withS3Scheme(prefix), settings, keys: last(keysIn) };
}

function keysIn(properties: CatalogProperties): VendedKeys | undefined {
  const { 's3.access-key-id': accessKeyId, 's3.secret-access-key': secretAccessKey } = properties;
  if (!accessKeyId || !secretAccessKey) return undefined;
  const expiration = new Date(Number(properties['s3.session-token-expires-at-ms']));
  const sessionToken = properties['s3.session-token'] || undefined;
  return { accessKeyId, secretAccessKey, sessionToken, expiration: expiration.getTime() > 0 ? expiration : undefined };
}

/** Hadoop's schemes name the same objects. */
function withS3Scheme(location: string): string {
  return location.replace(/^s3[an]:/, 's3:');
}

function grantFor(grants: readonly StorageGrant[], location: string): StorageGrant {
  const url = withS3Scheme(location);
  // A prefix that ends with a slash also covers the folder itself.
  return grants.find(({ prefix }) => url.startsWith(prefix) || prefix === `${url}/`)!;
}

/** The S3 settings for each location. `reload` asks the catalog for the table's grants again. */
export function vendedStorage(
  grants: readonly StorageGrant[],
  reload: () => Promise<readonly StorageGrant[]>,
  signal: AbortSignal,
): (location: string) => S3ClientConfig | undefined {
  const configs = new Map<StorageGrant, S3ClientConfig | undefined>();
  return (location) => {
    const found = grantFor(grants, location);
    if (!configs.has(found)) {
      const { settings, keys } = found;
      const renew = async () => grantFor(await reload(), location).keys;
      const config = { ...settings, ...(keys && { credentials: renewing(keys, renew, signal) }) };
      configs.set(found, Object.keys(config).length > 0 ? config : undefined);
    }
    return configs.get(found);
  };
}

/** A provider for the SDK, which passes `forceRefresh` after S3 has said that the keys have expired. */
function renewing(
  first: VendedKeys,
  renew: () => Promise<VendedKeys | undefined>,
  signal: AbortSignal,
): (options?: { forceRefresh?: boolean }) => Promise<VendedKeys> {
  const dueTime = ({ expiration }: VendedKeys): number => (expiration ? renewalTime(expiration.getTime()) : Infinity);
  let keys = first;
  const renewAt = new CachedValue(dueTime(first));

  async function replaceKeys(): Promise<number> {
    try {
      keys = (await renew()) ?? keys;
    } catch (error) {
      // Keys that are still good outlast a failure of the catalog.
      if (!keys.expiration || keys.expiration.getTime() <= Date.now()) throw error;
    }
    return Math.max(dueTime(keys), Date.now() + LEAST_RENEWAL_INTERVAL_MS);
  }

  return async (options) => {
    // After an abort the keys are still needed, to delete what was written.
    if (!signal.aborted) await renewAt.get(signal, replaceKeys, (time) => !options?.forceRefresh && Date.now() < time);
    // The SDK adds properties to the object that it is given.
    return { ...keys };
  };
}
