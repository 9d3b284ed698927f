import { unescape as percentDecode } from 'node:querystring';
import { isPlainObject } from '../../../errors/messages.js';
import { quote, SpillwayError } from '../../../errors/spillway-error.js';
import type { RequestContext } from '../../store/remote/request.js';
import { CachedValue } from './cached-value.js';
import { type CatalogAuthorizer, callCatalog } from './http.js';
import { type IcebergCatalog, type IcebergTable, optionsOf } from './options.js';
import { type CatalogProperties, type CatalogReply, malformed, propertiesOf } from './reply.js';
import { below } from './urls.js';

/** What a catalog says of itself at `/v1/config`. */
export interface CatalogConfig {
  /** Its defaults, with its overrides applied. */
  readonly properties: CatalogProperties;
  /** The URL of its namespaces, which has the prefix in it. */
  readonly namespaces: URL;
  /** Whether it lists the endpoint that renews vended credentials. */
  readonly renewsCredentials: boolean;
}

const CREDENTIALS_ENDPOINT = 'GET /v1/{prefix}/namespaces/{namespace}/tables/{table}/credentials';

const configs = new WeakMap<IcebergCatalog, CachedValue<CatalogConfig>>();

/** The config of a table's catalog, which is fetched once for all its tables. */
export function configFor(
  table: IcebergTable,
  context: RequestContext,
  authorizer: CatalogAuthorizer | undefined,
): Promise<CatalogConfig> {
  const cached = configs.get(table.catalog) ?? new CachedValue<CatalogConfig>();
  configs.set(table.catalog, cached);
  return cached.get(context.signal, () => {
    const { uri, warehouse } = optionsOf(table.catalog);
    const url = below(uri, 'v1/config');
    if (warehouse) url.searchParams.set('warehouse', warehouse);
    // Servers that check a signature do not agree on whether a plus sign is a space.
    url.search = url.search.replaceAll('+', '%20');
    const interpret = (reply: CatalogReply) => configIn(reply, new URL(uri));
    return callCatalog(table, context, { url, headers: {}, authorizer, interpret });
  });
}

function configIn(reply: CatalogReply, uri: URL): CatalogConfig {
  if (reply.status === 404)
    throw reply.refusal('the server has no /v1/config for this uri and warehouse (the uri must not end in /v1)');
  const { defaults, overrides, endpoints } = reply.json();
  if (!isPlainObject(defaults) && !isPlainObject(overrides)) throw malformed('to /v1/config has no properties');
  const properties = { ...propertiesOf(defaults), ...propertiesOf(overrides) };
  const moved = propertiesOf(overrides).uri ?? '';
  // Another origin is ignored, since the user's credentials would go there.
  const base = new URL(uri);
  if (URL.canParse(moved) && new URL(moved).origin === uri.origin) base.pathname = new URL(moved).pathname;
  // The server has encoded the prefix already, and it may have several segments.
  const prefix = (properties.prefix ?? '').split('/').filter((segment) => segment !== '');
  return {
    properties,
    namespaces: below(base, 'v1', ...prefix, 'namespaces'),
    renewsCredentials: Array.isArray(endpoints) && endpoints.includes(CREDENTIALS_ENDPOINT),
  };
}

export function namespaceUrl({ namespaces, properties }: CatalogConfig, levels: readonly string[]): URL {
  const separator = percentDecode(properties['namespace-separator'] || '%1F');
  const ambiguous = levels.find((level) => level.includes(separator));
  if (ambiguous !== undefined) {
    const problem = `the catalog separates the levels of a namespace with ${quote(separator)}`;
    throw new SpillwayError('UNSUPPORTED', `Cannot name the namespace ${quote(ambiguous)}: ${problem}.`);
  }
  return below(namespaces, encodeURIComponent(levels.join(separator)));
}

export function tableUrl(config: CatalogConfig, { namespace, name }: IcebergTable): URL {
  return below(namespaceUrl(config, namespace), 'tables', encodeURIComponent(name));
}
