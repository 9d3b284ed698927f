import type { S3Client, S3ClientConfig } from '@aws-sdk/client-s3';
import { isPlainObject } from '../../../errors/messages.js';
import { quote, SpillwayError } from '../../../errors/spillway-error.js';
import { stringifyJson } from '../../lakehouse/json.js';
import type { CommitOutcome } from '../../store/folder.js';
import type { RequestContext } from '../../store/remote/request.js';
import { DEFAULT_REQUESTS, type RequestSettings } from '../../store/remote/request-options.js';
import type { RequestCounters } from '../../store/store.js';
import { CatalogChange } from './change.js';
import { type CatalogConfig, configFor, namespaceUrl, tableUrl } from './config.js';
import { type CatalogAuthorizer, type CatalogCall, callCatalog } from './http.js';
import { type IcebergTable, isToken, optionsOf } from './options.js';
import { type CatalogJson, type CatalogReply, malformed, propertiesOf } from './reply.js';
import { sigv4Authorizer } from './sigv4.js';
import { bearerAuthorizer, oauthSource } from './tokens.js';
import { below } from './urls.js';
import { grantsIn, type StorageGrant, vendedStorage } from './vended-storage.js';

export interface CatalogContext {
  /** Ends the client's requests, including those that renew vended credentials later. */
  readonly signal: AbortSignal;
  readonly counters: RequestCounters;
  readonly s3?: S3Client | S3ClientConfig | undefined;
  readonly settings?: RequestSettings | undefined;
}

export interface LoadedTable {
  /** The table's metadata, as `parseJson` gives it. */
  readonly metadata: unknown;
  /** A staged table may have none. */
  readonly metadataLocation: string | undefined;
  /** The S3 settings that the catalog vends for a location, if any. Locations under one prefix get the same object. */
  readonly storage: (location: string) => S3ClientConfig | undefined;
}

export interface CreateTableRequest {
  readonly schema: unknown;
  readonly 'partition-spec'?: unknown;
  readonly properties?: Readonly<Record<string, string>> | undefined;
}

/** The types of error that mean a missing table or namespace. Any other 404 comes from a wrong path or warehouse. */
const MISSING = /no_?such_?(iceberg)?(table|namespace)|(table|namespace|entity)_?not_?found/i;
/** Some catalogs refuse to stage a table with a plain 400, so only their message tells. */
const NO_STAGING = /staged?[\s_-]*(table )?creat/i;
const DELEGATION = { 'x-iceberg-access-delegation': 'vended-credentials' };

/** Loads, creates and commits to one table of an Iceberg REST catalog. */
export class CatalogClient {
  readonly #table: IcebergTable;
  readonly #context: RequestContext;
  readonly #hasOwnStorage: boolean;
  readonly #authorizer: CatalogAuthorizer | undefined;
  /** A catalog may answer a load with a token for that table's further requests. */
  #tableToken: string | undefined;

  constructor(table: IcebergTable, { signal, counters, s3, settings = DEFAULT_REQUESTS }: CatalogContext) {
    this.#table = table;
    this.#context = { signal, counters, settings };
    this.#hasOwnStorage = s3 !== undefined;
    const { token, credential, sigv4 } = optionsOf(table.catalog);
    if (sigv4) this.#authorizer = sigv4Authorizer(sigv4, s3);
    else if (credential) this.#authorizer = bearerAuthorizer(oauthSource(table, this.#context, credential));
    else if (token) this.#authorizer = bearerAuthorizer(() => (typeof token === 'string' ? token : token()));
  }

  /** The table as it is now, or undefined if it or its namespace does not exist. */
  async load(): Promise<LoadedTable | undefined> {
    const config = await this.#config();
    const json = await this.#call({
      url: tableUrl(config, this.#table),
      interpret: (reply) => (isMissing(reply) ? undefined : tableIn(reply)),
    });
    return json && this.#loaded(json, config);
  }

  /**
   * Creates the table, and first its namespace if need be. Returns undefined if the table exists already. A staged
   * table exists only after a commit with `assert-create`, and a catalog that cannot stage one gives UNSUPPORTED.
   */
  async create(request: CreateTableRequest, staged: boolean): Promise<LoadedTable | undefined> {
    const config = await this.#config();
    const { namespace, name } = this.#table;
    await this.#ensureNamespace(config, namespace);
    const json = await this.#call({
      action: 'write',
      url: below(namespaceUrl(config, namespace), 'tables'),
      body: stringifyJson({ ...request, name, 'stage-create': staged }),
      // A second attempt would take the table that the first one made for someone else's.
      change: staged ? undefined : new CatalogChange(),
      interpret(reply) {
        if (staged && [400, 422].includes(reply.status) && NO_STAGING.test(reply.error.message))
          throw reply.refusal('the catalog cannot stage a new table', 'UNSUPPORTED');
        return reply.status === 409 ? undefined : tableIn(reply);
      },
    });
    return json && this.#loaded(json, config);
  }

  /** Applies the updates if the requirements hold. If it throws, the commit was not applied. */
  async commit(requirements: readonly object[], updates: readonly object[]): Promise<CommitOutcome> {
    const { namespace, name } = this.#table;
    const change = new CatalogChange();
    const url = tableUrl(await this.#config(), this.#table);
    const body = stringifyJson({ identifier: { namespace, name }, requirements, updates });
    function interpret(reply: CatalogReply): CommitOutcome {
      if (reply.status === 409) return change.mayBeApplied ? 'unknown' : 'lost';
      tableIn(reply); // A proxy's page under status 200 does not prove a commit.
      return 'committed';
    }
    try {
      return await this.#call({ action: 'write', url, body, change, interpret }, this.#tableAuthorizer());
    } catch (error) {
      if (change.mayBeApplied) return 'unknown';
      throw error;
    }
  }

  #config(): Promise<CatalogConfig> {
    return configFor(this.#table, this.#context, this.#authorizer);
  }

  #call<Result>(call: Omit<CatalogCall<Result>, 'headers'>, authorizer = this.#authorizer): Promise<Result> {
    return callCatalog(this.#table, this.#context, { ...call, headers: DELEGATION, authorizer });
  }

  /** Uses the table's own token until it is refused, and then the catalog's credentials. */
  #tableAuthorizer(): CatalogAuthorizer | undefined {
    const own = this.#authorizer;
    if (optionsOf(this.#table.catalog).sigv4) return own;
    return {
      headersFor: async (outgoing, signal): Promise<Record<string, string>> =>
        this.#tableToken ? { authorization: `Bearer ${this.#tableToken}` } : (own?.headersFor(outgoing, signal) ?? {}),
      renew: async (refused, signal) => {
        if (!this.#tableToken) return own?.renew?.(refused, signal) ?? false;
        this.#tableToken = undefined;
        return true;
      },
    };
  }

  /** It looks before it creates a table, because a create in a missing namespace leaves SeaweedFS unable to make it. */
  async #ensureNamespace(config: CatalogConfig, levels: readonly string[]): Promise<void> {
    // A user may be allowed to create tables and not to look at namespaces, so only a 404 counts.
    const isAbsent = await this.#call({
      url: namespaceUrl(config, levels),
      interpret(reply) {
        if (reply.status === 429 || reply.status >= 500) throw reply.refusal();
        return reply.status === 404;
      },
    });
    if (!isAbsent) return;
    if (levels.length > 1) await this.#ensureNamespace(config, levels.slice(0, -1));
    await this.#call({
      action: 'write',
      url: config.namespaces,
      body: stringifyJson({ namespace: levels, properties: {} }),
      interpret(reply) {
        if (!reply.isSuccess && reply.status !== 409) throw reply.refusal('the catalog did not create its namespace');
      },
    });
  }

  #loaded(json: CatalogJson, config: CatalogConfig): LoadedTable {
    const own = propertiesOf(json.config);
    const properties = { ...config.properties, ...own };
    const grants = grantsIn(json, config.properties);
    if (properties['scan-planning-mode']?.toLowerCase() === 'server')
      throw this.#unsupported('server-side scan planning, which is not supported.');
    const signsRemotely = properties['s3.remote-signing-enabled'] === 'true' || json['remote-signing-config'];
    if (signsRemotely && !this.#hasOwnStorage && !grants.some(({ keys }) => keys))
      throw this.#unsupported('remote signing, which is not supported. Give credentials in the "s3" option.');
    this.#tableToken = isToken(own.token) ? own.token.trim() : undefined;

    const { metadata, 'metadata-location': location } = json;
    const fromEndpoint = config.renewsCredentials && grants.length > 1;
    return {
      metadata,
      metadataLocation: typeof location === 'string' && location !== '' ? location : undefined,
      storage: vendedStorage(grants, () => this.#reloadGrants(config, fromEndpoint), this.#context.signal),
    };
  }

  /** Any catalog vends new credentials with the table, but its metadata may be large. */
  #reloadGrants(config: CatalogConfig, fromEndpoint: boolean): Promise<StorageGrant[]> {
    const table = tableUrl(config, this.#table);
    // Keys from `/v1/config` are left out, since they are older than those that are being renewed.
    const interpret = (reply: CatalogReply) => grantsIn(reply.json(), {});
    return fromEndpoint
      ? this.#call({ url: below(table, 'credentials'), interpret }, this.#tableAuthorizer())
      : this.#call({ url: table, interpret });
  }

  #unsupported(demand: string): SpillwayError {
    return new SpillwayError('UNSUPPORTED', `The catalog of ${quote(this.#table.label)} demands ${demand}`);
  }
}

function isMissing({ status, error }: CatalogReply): boolean {
  return status === 404 && MISSING.test(error.type);
}

function tableIn(reply: CatalogReply): CatalogJson {
  if (reply.status === 404 && !isMissing(reply))
    throw reply.refusal('the catalog has no such path or warehouse (check its uri and warehouse)');
  const json = reply.json();
  if (!isPlainObject(json.metadata)) throw malformed('has no table metadata');
  return json;
}
