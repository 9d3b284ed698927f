import { setTimeout as delay } from 'node:timers/promises';
import { inspect } from 'node:util';
import { describe, expect, it, onTestFinished } from 'vitest';
import { CatalogClient } from '../../../../src/io/iceberg/catalog/client.js';
import { IcebergCatalog } from '../../../../src/io/iceberg/catalog/options.js';
import { DEFAULT_REQUESTS } from '../../../../src/io/store/remote/request-options.js';
import { MockCatalog } from '../../../support/iceberg-catalog.js';

const ID = 4356520983704124641n;
const schema = { type: 'struct', fields: [{ id: 7, name: 'id', type: 'long', required: false }] };
const never = () => new Promise<undefined>(() => {});
const failure = (code, words = '') => ({ code, message: expect.stringContaining(words) });

/** A mock with the table `shop.orders`, and a client of it. */
async function setUp(mockOptions = {}, options = {}, context = {}) {
  const mock = await MockCatalog.start({ warehouse: 's3://lake', ...mockOptions });
  onTestFinished(() => mock.close());
  mock.register('shop.orders', { 'format-version': 2, location: 's3://lake/orders' });
  const catalog = new IcebergCatalog({ uri: mock.uri, ...(typeof options === 'function' ? options(mock) : options) });
  const clientOf = (name, more = {}) =>
    new CatalogClient(catalog.table(name), {
      signal: new AbortController().signal,
      counters: { requests: 0, retries: 0, bytesRead: 0 },
      settings: { ...DEFAULT_REQUESTS, retries: 1 },
      ...context,
      ...more,
    });
  return { mock, clientOf, client: clientOf('shop.orders') };
}

const append = (client, id = ID, parent = null, sequence = 1) =>
  client.commit(
    [{ type: 'assert-ref-snapshot-id', ref: 'main', 'snapshot-id': parent }],
    [
      { action: 'add-snapshot', snapshot: { 'snapshot-id': id, 'sequence-number': sequence, 'timestamp-ms': 5 } },
      { action: 'set-snapshot-ref', 'ref-name': 'main', type: 'branch', 'snapshot-id': id },
    ],
  );

describe('loading', () => {
  it('gives undefined for a missing table or namespace, and fetches the config once', async () => {
    const { mock, clientOf } = await setUp();
    const tables = await Promise.all(['shop.orders', 'shop.x', 'x.y'].map((name) => clientOf(name).load()));
    expect(tables).toMatchObject([{ metadata: mock.metadata('shop.orders') }, undefined, undefined]);
    expect(tables[0].storage('s3://lake/orders')).toBeUndefined();
    expect(mock.requestsOf('config')).toHaveLength(1);
    expect(mock.requestsOf('load')[0].headers['x-iceberg-access-delegation']).toBe('vended-credentials');
  });

  it('tells a wrong uri or prefix from a missing table, and does not cache a failed config', async () => {
    const { mock, client } = await setUp();
    mock.once('before', 'config', 404);
    await expect(client.load()).rejects.toMatchObject(failure('NOT_FOUND', 'no /v1/config'));
    expect(await client.load()).toBeDefined();
    mock.options.overrides = { prefix: 'moved' };
    await expect(client.load()).rejects.toMatchObject(failure('NOT_FOUND', '"shop.orders": the catalog has no such'));
  });

  it('does not fail because another client gave up on the config', async () => {
    const { mock, client, clientOf } = await setUp();
    const controller = new AbortController();
    mock.once('before', 'config', () => controller.abort('stop'));
    const loads = [clientOf('shop.orders', { signal: controller.signal }).load(), client.load()];
    expect(await Promise.allSettled(loads)).toMatchObject([{ reason: 'stop' }, { value: { metadata: {} } }]);
  });

  it('encodes names, and follows the prefix and the separator', async () => {
    const { mock, clientOf } = await setUp({ overrides: { prefix: 'a/b%3Ac', 'namespace-separator': '%7C' } });
    const name = ['é', '../x', '%2e%2e?#'];
    mock.register(name, {});
    expect(await clientOf(name).load()).toBeDefined();
    expect(mock.requests[1].url).toBe('/v1/a/b%3Ac/namespaces/%C3%A9%7C..%2Fx/tables/%252e%252e%3F%23');
    await expect(clientOf('a|b.c').load()).rejects.toMatchObject(failure('UNSUPPORTED', '"a|b"'));
  });

  it('follows a redirect or another uri only within its origin', async () => {
    const { mock: other } = await setUp();
    const { mock, client, clientOf } = await setUp({ overrides: { uri: other.uri } }, { token: 'hush' });
    const redirect = (location) => mock.once('before', 'load', { status: 307, headers: { location } });
    redirect('/v1/namespaces/shop/tables/orders');
    expect(await clientOf('shop.old').load()).toBeDefined();
    redirect(`${other.uri}/v1/config`);
    await expect(client.load()).rejects.toMatchObject(failure('IO', 'another origin'));
    expect(other.requests).toEqual([]);

    const moved = await setUp();
    moved.mock.options.overrides = { uri: `${moved.mock.uri}/new/` };
    await expect(moved.client.load()).rejects.toMatchObject(failure('NOT_FOUND'));
    expect(moved.mock.requests[1].url).toBe('/new/v1/namespaces/shop/tables/orders');
  });

  it('retries after a failure and after silence', async () => {
    const { mock, client, clientOf } = await setUp();
    mock.once('before', 'load', 'drop');
    expect(await client.load()).toBeDefined();
    mock.once('before', 'load', never);
    expect(await clientOf('shop.orders', { settings: { ...DEFAULT_REQUESTS, timeout: 40 } }).load()).toBeDefined();
  });

  it.each([
    [{ status: 200, body: '<html>' }, failure('CORRUPT_DATA', 'not a JSON object')],
    [{ status: 200, body: {} }, failure('CORRUPT_DATA', 'no table metadata')],
    [{ status: 403, body: { error: { message: 'a\n\x1b' } } }, failure('ACCESS_DENIED', '"a\\n\\u001b"')],
    [{ status: 406, body: 'x'.repeat(2 ** 21) }, failure('UNSUPPORTED', '406')],
    [
      { status: 200, body: { metadata: {}, config: { 'scan-planning-mode': 'server' } } },
      failure('UNSUPPORTED', 'server-side scan planning'),
    ],
  ])('fails on bad reply %#', async (reply, expected) => {
    const { mock, client } = await setUp();
    mock.once('before', 'load', reply);
    await expect(client.load()).rejects.toMatchObject(expected);
  });
});

describe('creating', () => {
  it('creates the namespaces and the table, once', async () => {
    const { mock, clientOf } = await setUp();
    const spec = { fields: [{ 'source-id': 7, name: 'id', transform: 'identity' }] };
    const create = () => clientOf('a.b.c').create({ schema, 'partition-spec': spec, properties: { x: 'y' } }, false);
    expect((await create()).metadata).toMatchObject({
      location: 's3://lake/a/b/c',
      'partition-specs': [{ fields: [{ 'source-id': 1, 'field-id': 1000 }] }],
      properties: { x: 'y' },
    });
    expect(await create()).toBeUndefined();
    expect(mock.requestsOf('create namespace').map(({ body }) => body.namespace)).toEqual([['a'], ['a', 'b']]);
  });

  it('stages a table that one commit then creates', async () => {
    const client = (await setUp()).clientOf('shop.new');
    const { metadata, metadataLocation } = await client.create({ schema }, true);
    expect([metadataLocation, await client.load()]).toEqual([undefined, undefined]);
    const updates = [
      { action: 'assign-uuid', uuid: metadata['table-uuid'] },
      { action: 'add-schema', schema: metadata.schemas[0] },
      { action: 'set-current-schema', 'schema-id': -1 },
      { action: 'add-spec', spec: metadata['partition-specs'][0] },
      { action: 'set-default-spec', 'spec-id': -1 },
      { action: 'add-sort-order', 'sort-order': metadata['sort-orders'][0] },
      { action: 'set-default-sort-order', 'sort-order-id': -1 },
      { action: 'set-location', location: metadata.location },
    ];
    const commit = () => client.commit([{ type: 'assert-create' }], updates);
    expect([await commit(), await commit()]).toEqual(['committed', 'lost']);
    expect((await client.load()).metadata).toEqual({ ...metadata, 'last-updated-ms': expect.any(Number) });
  });

  it('tells a refusal to stage, and does not repeat a create whose reply is lost', async () => {
    const { mock, clientOf } = await setUp({ staging: false });
    await expect(clientOf('shop.new').create({ schema }, true)).rejects.toMatchObject(failure('UNSUPPORTED', 'stage'));
    mock.once('after', 'create', 'drop');
    await expect(clientOf('shop.new').create({ schema }, false)).rejects.toMatchObject(failure('IO', '"shop.new"'));
  });
});

describe('committing', () => {
  it('has one winner in a race, and keeps 64-bit ids', async () => {
    const { mock, client } = await setUp();
    expect((await Promise.all([append(client), append(client)])).sort()).toEqual(['committed', 'lost']);
    expect(await append(client, 2, ID - 1n, 2)).toBe('lost');
    expect(await append(client, 2, ID, 1)).toBe('lost');
    expect((await client.load()).metadata['snapshot-log']).toEqual([{ 'snapshot-id': ID, 'timestamp-ms': 5 }]);
    expect(mock.requestsOf('commit')).toHaveLength(4);
  });

  it.each([408, 500, 502, 503, 504, 'drop', { status: 200, body: '{"metad' }, never])(
    'is unknown after %o, and is not sent again',
    async (fault) => {
      const { mock, client, clientOf } = await setUp();
      await client.load();
      mock.once('after', 'commit', fault);
      const settings = { ...DEFAULT_REQUESTS, timeout: fault === never ? 100 : 10_000 };
      expect(await append(clientOf('shop.orders', { settings }))).toBe('unknown');
      expect(mock.requestsOf('commit')).toHaveLength(1);
    },
  );

  it('is unknown after an abort in flight, and throws after an earlier one', async () => {
    const controller = new AbortController();
    const { mock, client } = await setUp({}, {}, { signal: controller.signal });
    mock.once('before', 'commit', () => controller.abort('stop'));
    expect(await append(client)).toBe('unknown');
    await expect(append(client)).rejects.toBe('stop');
  });

  it('is sent again after a 429', async () => {
    const { mock, client } = await setUp();
    mock.once('before', 'commit', 429);
    expect(await append(client)).toBe('committed');
  });

  it('does not take a conflict after a 503 with Retry-After for a loss', async () => {
    const { mock, client } = await setUp();
    mock.once('after', 'commit', { status: 503, headers: { 'retry-after': '0' } });
    expect(await append(client)).toBe('unknown');
    expect(mock.requestsOf('commit')).toHaveLength(2);
  });

  it('throws when it is refused, or cannot connect', async () => {
    const { mock, client } = await setUp();
    const codes = { 400: 'IO', 401: 'ACCESS_DENIED', 403: 'ACCESS_DENIED', 404: 'NOT_FOUND', 422: 'IO' };
    mock.after = ({ kind }) =>
      kind === 'config' ? { status: 200, headers: { connection: 'close' }, body: { defaults: {} } } : undefined;
    for (const [status, code] of Object.entries(codes)) {
      mock.once('before', 'commit', { status: Number(status), headers: { connection: 'close' } });
      await expect(append(client)).rejects.toMatchObject(failure(code, 'Cannot write "shop.orders"'));
    }
    await mock.close();
    await expect(append(client)).rejects.toMatchObject(failure('IO', 'ECONNREFUSED). Gave up after 2'));
  });
});

describe('authorization', () => {
  const oauth = { id: 'me', secret: 'hu:sh +' };

  it('caches an OAuth token, and renews one that is refused or about to expire', async () => {
    const { mock, client, clientOf } = await setUp({ oauth }, { credential: 'me:hu:sh +' });
    await Promise.all([client.load(), clientOf('shop.x').load()]);
    expect(mock.requestsOf('token')).toMatchObject([{ body: { scope: 'catalog' } }]);
    mock.tokens.clear();
    mock.options.oauth = { ...oauth, expiresIn: 0 };
    expect(await append(client)).toBe('committed');
    const issued = mock.tokens.size;
    await client.load();
    expect(mock.tokens.size).toBe(issued + 1);
  });

  it('sends a request again only if the token has changed', async () => {
    const tokens = ['old', 'old', 'old'];
    const { mock, client } = await setUp({ token: 'new' }, { token: async () => tokens.shift() ?? 'new\n' });
    await expect(client.load()).rejects.toMatchObject(failure('ACCESS_DENIED', '401'));
    expect(mock.requests).toHaveLength(1);
    expect(await client.load()).toBeDefined();
  });

  it("uses a table's own token until it is refused", async () => {
    const { mock, client } = await setUp({ token: 'a', vend: () => ({ config: { token: 'b' } }) }, { token: 'a' });
    await client.load();
    expect(await append(client)).toBe('committed');
    expect(mock.requestsOf('commit').map(({ headers }) => headers.authorization)).toEqual(['Bearer b', 'Bearer a']);
  });

  const keys = { accessKeyId: 'AKID', secretAccessKey: 'hush', sessionToken: 'hush/+=' };
  const scope = { service: 's3tables', region: 'eu-west-1' };
  it.each(['sigv4', 's3'])('signs with the credentials of the option %s', async (source) => {
    const warehouse = 'arn:aws:s3tables:eu-west-1:1:bucket/a b(*)';
    const { mock, client } = await setUp(
      { sigv4: { ...scope, ...keys }, overrides: { prefix: encodeURIComponent(warehouse) } },
      {
        warehouse,
        headers: { 'X-Amz-Extra': 'yes' },
        sigv4: { ...scope, credentials: source === 'sigv4' ? keys : undefined },
      },
      { s3: source === 's3' ? { endpoint: 'http://127.0.0.1', region: 'us-east-1', credentials: keys } : undefined },
    );
    expect(await append(client)).toBe('committed');
    expect(mock.requests[1].headers['x-amz-security-token']).toBe(keys.sessionToken);
    mock.options.sigv4.secretAccessKey = 'other';
    await expect(client.load()).rejects.toMatchObject(failure('ACCESS_DENIED', 'signature'));
  });

  it.each([
    () => ({ token: 'hush"/1', headers: { 'x-key': 'Key hush2' } }),
    () => ({ token: () => 'hush\nhush' }),
    () => ({ credential: 'me:hush +/' }),
    () => ({ sigv4: { ...scope, credentials: keys } }),
    ({ uri }) => ({ uri: `${uri.replace('//', '//me:hush%40@')}?key=hush%2F3` }),
  ])('hides the secrets of options %# when a server echoes them', async (options) => {
    const { mock, client } = await setUp({}, options);
    mock.before = ({ url, headers: { authorization = '', ...headers }, body }) => {
      const [type, token = ''] = [headers['x-key']?.slice(4), authorization.split(' ')[1]];
      const echo = [url, token, Buffer.from(token, 'base64').toString(), headers['x-amz-security-token'], body];
      return { status: 403, body: { error: { type, message: JSON.stringify(echo) } } };
    };
    const error = await client.load().catch((error) => error);
    expect(error).toMatchObject(failure('ACCESS_DENIED', '"shop.orders"'));
    expect(inspect(error, { showHidden: true, depth: 9 })).not.toMatch(/hush|bWU6aHVzaE/);
  });
});

describe('vended storage', () => {
  const keysOf = (id, more = {}) => ({ 's3.access-key-id': id, 's3.secret-access-key': 'secret', ...more });

  it('takes the longest prefix, then the config, over the settings of the catalog', async () => {
    const { client } = await setUp({
      defaults: { 'client.region': 'north', 's3.endpoint': 'http://127.0.0.1', 's3.path-style-access': 'true' },
      vend: () => ({
        config: keysOf('config', { 's3.session-token': 'session' }),
        'storage-credentials': [
          { prefix: 's3://lake/', config: keysOf('lake') },
          { prefix: 's3a://lake/orders/', config: keysOf('orders', { 's3.region': 'south' }) },
        ],
      }),
    });
    const { storage } = await client.load();
    const configs = ['s3://lake/orders/a', 's3://lake/b', 's3://other/c'].map(storage);
    expect(await Promise.all(configs.map(({ credentials }) => credentials()))).toEqual([
      { accessKeyId: 'orders', secretAccessKey: 'secret' },
      { accessKeyId: 'lake', secretAccessKey: 'secret' },
      { accessKeyId: 'config', secretAccessKey: 'secret', sessionToken: 'session' },
    ]);
    expect(configs[0]).toMatchObject({ region: 'south', endpoint: 'http://127.0.0.1', forcePathStyle: true });
    expect(configs[1].region).toBe('north');
    expect(storage('s3://lake/orders')).toBe(configs[0]);
  });

  it.each(['credentials', 'load'])('renews keys once, before they expire, by a %s request', async (kind) => {
    let issued = 0;
    function vend() {
      const config = keysOf(`key${++issued}`, {
        's3.session-token-expires-at-ms': Date.now() + (issued > 1 ? 1e6 : 20),
      });
      return kind === 'load' ? { config } : { 'storage-credentials': [{ prefix: 's3', config }] };
    }
    const { mock, client } = await setUp({ vend });
    const { credentials } = (await client.load()).storage('s3://lake/orders');
    await delay(15);
    const renewed = [...(await Promise.all([credentials(), credentials()])), await credentials()];
    expect(renewed.map(({ accessKeyId }) => accessKeyId)).toEqual(['key2', 'key2', 'key2']);
    expect(mock.requests.slice(2)).toMatchObject([{ kind }]);
    expect(await credentials({ forceRefresh: true })).toMatchObject({ accessKeyId: 'key3' });
    mock.once('before', kind, 403);
    expect(await credentials({ forceRefresh: true })).toMatchObject({ accessKeyId: 'key3' });
  });

  it('refuses remote signing unless there are keys from somewhere', async () => {
    const signing = { 's3.remote-signing-enabled': 'true' };
    const { mock, client, clientOf } = await setUp({ vend: () => ({ config: signing }) });
    await expect(client.load()).rejects.toMatchObject(failure('UNSUPPORTED', 'remote signing'));
    expect(await clientOf('shop.orders', { s3: {} }).load()).toBeDefined();
    mock.options.vend = () => ({ config: keysOf('key', signing) });
    expect(await client.load()).toBeDefined();
  });
});
