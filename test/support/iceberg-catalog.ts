// An Iceberg REST catalog on loopback. Its commits are atomic, and it keeps metadata in memory and writes no files.
import { createHash, createHmac, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import { text } from 'node:stream/consumers';
import { parseJson, stringifyJson } from '../../src/io/lakehouse/json.js';
import { applyUpdates, badRequest, checkRequirement, newTable, Refusal } from './iceberg-metadata.js';

export interface MockCatalogOptions {
  /** The folder or s3:// URL under which new tables go, as `warehouse/namespace/table`. */
  warehouse: string;
  /** What `/v1/config` gives. Requests must then use its `prefix` and `namespace-separator`. */
  defaults?: Record<string, string>;
  overrides?: Record<string, string>;
  /** Demands this bearer token. */
  token?: string;
  /** Demands a token that these client credentials were exchanged for. */
  oauth?: { id?: string; secret: string; expiresIn?: number };
  /** Demands a signature with these keys. */
  sigv4?: { service: string; region: string; accessKeyId: string; secretAccessKey: string };
  /** More fields for a table's reply, such as `config` and `storage-credentials`. It is called for each reply. */
  vend?: (metadata) => object;
  /** With false, `stage-create` is refused with status 400. */
  staging?: boolean;
}

export interface MockRequest {
  kind: 'config' | 'token' | 'namespace' | 'create namespace' | 'create' | 'load' | 'credentials' | 'commit' | 'other';
  method: string;
  /** The path and the query, as they were sent. */
  url: string;
  headers: IncomingHttpHeaders;
  /** The parsed JSON or form. */
  body;
}

/** A reply to send in place of the real one: a status, a whole reply, or `'drop'` to close the connection. */
export type Fault = number | 'drop' | { status: number; headers?: Record<string, string>; body?: unknown };

/** It may wait, which delays the request or its reply. Returning nothing lets the request go on. */
export type Hook = (request: MockRequest) => Fault | undefined | Promise<Fault | undefined>;

const ROUTES = [
  ['create namespace', /^POST $/],
  ['namespace', /^GET \/([^/]+)$/],
  ['create', /^POST \/([^/]+)\/tables$/],
  ['load', /^GET \/([^/]+)\/tables\/([^/]+)$/],
  ['commit', /^POST \/([^/]+)\/tables\/([^/]+)$/],
  ['credentials', /^GET \/([^/]+)\/tables\/([^/]+)\/credentials$/],
] as const;

const ENDPOINTS = [
  'POST ',
  'GET /{namespace}',
  'POST /{namespace}/tables',
  'GET /{namespace}/tables/{table}',
  'POST /{namespace}/tables/{table}',
  'GET /{namespace}/tables/{table}/credentials',
].map((endpoint) => endpoint.replace(' ', ' /v1/{prefix}/namespaces'));

const partsOf = (name: string | readonly string[]) => (typeof name === 'string' ? name.split('.') : name);
const keyOf = (name: string | readonly string[]) => JSON.stringify(partsOf(name));
const errorReply = ({ status, type, message }) => ({ status, body: { error: { message, type, code: status } } });

export class MockCatalog {
  /** Its URL, for the `uri` option. */
  uri = '';
  /** They may be changed while it runs. */
  readonly options: MockCatalogOptions;
  readonly requests: MockRequest[] = [];
  /** The OAuth tokens that it accepts. Clear it to make them expire. */
  readonly tokens = new Set<string>();
  /** Runs before a request is handled. After a fault, the request has had no effect. */
  before: Hook | undefined;
  /** Runs after a request is handled, and before its reply. After a fault, the request has still had its effect. */
  after: Hook | undefined;
  readonly #namespaces = new Set<string>();
  readonly #tables = new Map<string, { metadata; version: number }>();
  readonly #server = createServer((incoming, response) => {
    this.#serve(incoming)
      .catch((error) => errorReply({ status: 500, type: 'MockError', message: String(error) }))
      .then((reply) => {
        if (reply === 'drop') return response.destroy();
        const { status, headers, body = '' } = reply;
        response.writeHead(status, { 'content-type': 'application/json', ...headers });
        response.end(typeof body === 'string' ? body : stringifyJson(body));
      });
  });

  /** The caller must `close` it. */
  static async start(options: MockCatalogOptions): Promise<MockCatalog> {
    const catalog = new MockCatalog(options);
    await once(catalog.#server.listen(0, '127.0.0.1'), 'listening');
    catalog.uri = `http://127.0.0.1:${catalog.#server.address().port}`;
    return catalog;
  }

  private constructor(options: MockCatalogOptions) {
    this.options = { ...options };
  }

  async close(): Promise<void> {
    const closed = new Promise((resolve) => this.#server.close(resolve));
    this.#server.closeAllConnections();
    await closed;
  }

  /** Makes a table of existing metadata, and its namespace too. */
  register(name: string | readonly string[], metadata: unknown): void {
    const parts = partsOf(name);
    for (let levels = 1; levels < parts.length; levels++) this.#namespaces.add(keyOf(parts.slice(0, levels)));
    this.#store(parts, structuredClone(metadata));
  }

  /** A table's current metadata, or undefined if there is no such table. */
  metadata(name: string | readonly string[]) {
    return this.#tables.get(keyOf(name))?.metadata;
  }

  requestsOf(kind: MockRequest['kind']): MockRequest[] {
    return this.requests.filter((request) => request.kind === kind);
  }

  /** Runs a hook, or gives a fault, for the next request of a kind only. Several such calls take their turns. */
  once(when: 'before' | 'after', kind: MockRequest['kind'], fault: Fault | Hook): void {
    this.#queued.push({ when, kind, hook: typeof fault === 'function' ? fault : () => fault });
  }

  readonly #queued: { when: string; kind: string; hook: Hook }[] = [];

  async #fault(when: 'before' | 'after', request: MockRequest) {
    const index = this.#queued.findIndex((queued) => queued.when === when && queued.kind === request.kind);
    const hook = index < 0 ? this[when] : this.#queued.splice(index, 1)[0].hook;
    const fault = await hook?.(request);
    return typeof fault === 'number' ? errorReply({ status: fault, type: 'InjectedFault', message: 'Failed' }) : fault;
  }

  async #serve(incoming) {
    const { method, url, headers } = incoming;
    const sent = await text(incoming);
    const { kind, parts } = this.#route(method, url.split('?')[0]);
    const body = kind === 'token' ? Object.fromEntries(new URLSearchParams(sent)) : sent ? parseJson(sent) : undefined;
    const request = { kind, method, url, headers, body };
    this.requests.push(request);
    const early = await this.#fault('before', request);
    if (early) return early;
    let reply;
    try {
      if (kind !== 'token') this.#authenticate(request, sent);
      // Nothing is awaited in here, which makes each commit atomic.
      reply = { status: 200, body: this.#handle(request, parts) };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const asOAuth = { status: error.status, body: { error: error.type, error_description: error.message } };
      reply = kind === 'token' ? asOAuth : errorReply(error);
    }
    return (await this.#fault('after', request)) ?? reply;
  }

  #route(method: string, path: string): { kind: MockRequest['kind']; parts: string[] } {
    if (path === '/v1/config') return { kind: 'config', parts: [] };
    if (path === '/v1/oauth/tokens') return { kind: 'token', parts: [] };
    const { prefix, 'namespace-separator': separator = '%1F' } = {
      ...this.options.defaults,
      ...this.options.overrides,
    };
    const base = prefix ? `/v1/${prefix}/namespaces` : '/v1/namespaces';
    for (const [kind, pattern] of path.startsWith(base) ? ROUTES : []) {
      const match = pattern.exec(`${method} ${path.slice(base.length)}`);
      if (!match) continue;
      const [namespace = '', ...name] = match.slice(1).map(decodeURIComponent);
      return { kind, parts: [...namespace.split(decodeURIComponent(separator)), ...name] };
    }
    return { kind: 'other', parts: [] };
  }

  #authenticate(request: MockRequest, sent: string): void {
    const { token, oauth, sigv4 } = this.options;
    const { authorization = '' } = request.headers;
    const bearer = /^Bearer (.*)/.exec(authorization)?.[1];
    if ((token || oauth) && !(bearer && (bearer === token || this.tokens.has(bearer))))
      throw new Refusal(401, 'NotAuthorizedException', 'Not authorized');
    if (sigv4 && authorization !== expectedSignature(request, sent, sigv4))
      throw new Refusal(403, 'InvalidSignatureException', 'The signature does not match');
  }

  #handle({ kind, body }: MockRequest, parts: string[]) {
    const { defaults = {}, overrides = {}, oauth } = this.options;
    switch (kind) {
      case 'config':
        return { defaults, overrides, endpoints: ENDPOINTS };
      case 'token': {
        const { grant_type: grant, client_id: id, client_secret: secret } = body;
        if (!oauth || grant !== 'client_credentials' || id !== oauth.id || secret !== oauth.secret)
          throw new Refusal(400, 'invalid_client', 'Wrong client credentials');
        const token = randomUUID();
        this.tokens.add(token);
        return { access_token: token, token_type: 'bearer', expires_in: oauth.expiresIn ?? 3600 };
      }
      case 'namespace':
        this.#needNamespace(parts);
        return { namespace: parts, properties: {} };
      case 'create namespace':
        if (body.namespace.length > 1) this.#needNamespace(body.namespace.slice(0, -1));
        if (this.#namespaces.has(keyOf(body.namespace))) throw new Refusal(409, 'AlreadyExistsException', 'It exists');
        this.#namespaces.add(keyOf(body.namespace));
        return body;
      case 'create':
        return this.#vending(this.#create([...parts, body.name], body));
      case 'load':
        return this.#vending(this.#load(parts));
      case 'credentials':
        return { 'storage-credentials': this.#vending(this.#load(parts))['storage-credentials'] ?? [] };
      case 'commit':
        return this.#commit(parts, body);
      default:
        throw new Refusal(404, 'NotFoundException', 'No such path');
    }
  }

  #needNamespace(levels: readonly string[]): void {
    if (!this.#namespaces.has(keyOf(levels))) throw new Refusal(404, 'NoSuchNamespaceException', 'No such namespace');
  }

  #vending(result) {
    return { config: {}, ...result, ...this.options.vend?.(result.metadata) };
  }

  #load(parts: readonly string[]) {
    this.#needNamespace(parts.slice(0, -1));
    const table = this.#tables.get(keyOf(parts));
    if (!table) throw new Refusal(404, 'NoSuchTableException', 'No such table');
    const { metadata, version } = table;
    return { 'metadata-location': `${metadata.location}/metadata/${version}-mock.metadata.json`, metadata };
  }

  #store(parts: readonly string[], metadata) {
    this.#tables.set(keyOf(parts), { metadata, version: (this.#tables.get(keyOf(parts))?.version ?? -1) + 1 });
    return this.#load(parts);
  }

  #create(parts: string[], request) {
    const { warehouse, staging = true } = this.options;
    this.#needNamespace(parts.slice(0, -1));
    if (request['stage-create'] && !staging) throw badRequest('Stage create is not supported');
    if (this.metadata(parts)) throw new Refusal(409, 'AlreadyExistsException', 'The table exists');
    const metadata = newTable(request, [warehouse.replace(/\/$/, ''), ...parts].join('/'));
    return request['stage-create'] ? { metadata } : this.#store(parts, metadata);
  }

  #commit(parts: string[], { requirements, updates }) {
    this.#needNamespace(parts.slice(0, -1));
    const creates = requirements.some(({ type }) => type === 'assert-create');
    const base = creates ? this.metadata(parts) : this.#load(parts).metadata;
    for (const requirement of requirements) checkRequirement(base, requirement);
    return this.#store(parts, applyUpdates(base, updates));
  }
}

/** The Authorization header of Signature Version 4, computed without the library that the client signs with. */
function expectedSignature({ method, url, headers }: MockRequest, body: string, keys): string {
  const sha256 = (data) => createHash('sha256').update(data).digest('hex');
  const hmac = (key, data) => createHmac('sha256', key).update(data).digest();
  const encode = (part) =>
    encodeURIComponent(part).replace(/[!'()*]/g, (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`);
  const [path, query = ''] = url.split('?');
  const parameters = query.split('&').filter(Boolean);
  const names = ['host', ...Object.keys(headers).filter((name) => name.startsWith('x-amz-'))].sort();
  const canonical = [
    method,
    path.split('/').map(encode).join('/'),
    parameters
      .map((pair) => pair.split('=').map(decodeURIComponent).map(encode).join('='))
      .sort()
      .join('&'),
    names.map((name) => `${name}:${headers[name]}\n`).join(''),
    names.join(';'),
    sha256(body),
  ].join('\n');
  const time = String(headers['x-amz-date']);
  const scope = [time.slice(0, 8), keys.region, keys.service, 'aws4_request'];
  const key = scope.reduce(hmac, `AWS4${keys.secretAccessKey}`);
  const signature = hmac(key, ['AWS4-HMAC-SHA256', time, scope.join('/'), sha256(canonical)].join('\n'));
  const credential = [keys.accessKeyId, ...scope].join('/');
  return `AWS4-HMAC-SHA256 Credential=${credential}, SignedHeaders=${names.join(';')}, Signature=${signature.toString('hex')}`;
}
