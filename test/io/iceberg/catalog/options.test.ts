import { inspect } from 'node:util';
import { describe, expect, it } from 'vitest';
import { IcebergCatalog } from '../../../../src/io/iceberg/catalog/options.js';

const uri = 'http://user:hush@127.0.0.1/api?key=hush';

describe('IcebergCatalog', () => {
  const catalog = new IcebergCatalog({ uri, token: 'hush\n', headers: { 'x-key': 'hush' } });

  it('splits a name at its dots, unless it is an array', () => {
    expect(catalog.table('a.b.c')).toMatchObject({ namespace: ['a', 'b'], name: 'c', label: 'a.b.c' });
    expect(catalog.table(['a.b', 'c.d'])).toMatchObject({ namespace: ['a.b'], name: 'c.d' });
  });

  it.each([['orders'], ['a..b'], [['a', '..']], [['.', 'b']], [['a\x1fb', 'c']], [['a', '\ud800']], [['a', 1]], [7]])(
    'refuses the name %j',
    (name) => expect(() => catalog.table(name)).toThrow(expect.objectContaining({ code: 'INVALID_PLAN' })),
  );

  it('shows no secret when it is printed', () => {
    const table = catalog.table('a.b');
    expect(inspect(table, { showHidden: true, depth: 9 }) + JSON.stringify(table)).not.toContain('hush');
  });

  it.each([
    [uri, 'must be an object'],
    [{}, 'uri must be'],
    [{ uri: 'ftp://hush' }, 'uri must be'],
    [{ uri, token: 'hush\nhush' }, 'token must be'],
    [{ uri, headers: { a: 'hush\r\nb: c' } }, 'headers must be'],
    [{ uri, sigv4: 'hush' }, 'sigv4 must be'],
    [{ uri, sigv4: { service: 'glue' } }, 'sigv4.region must be'],
    [{ uri, sigv4: { service: 'glue', region: 'r', credentials: 'hush' } }, 'sigv4.credentials must be'],
    [{ uri, token: 'hush', credential: 'hush' }, 'only one of'],
    [{ uri, scope: 'all' }, 'need a credential'],
    [{ uri, tokn: 'hush' }, 'Did you mean "token"?'],
  ])('refuses the options %j without showing them', (options, words) => {
    const create = () => new IcebergCatalog(options);
    expect(create).toThrow(words);
    expect(create).not.toThrow('hush');
  });
});
