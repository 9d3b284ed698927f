import { describe, expect, it } from 'vitest';
import { parseAddress } from '../../../src/io/store/address.js';
import { describeLocation, type Location } from '../../../src/io/store/open/locations.js';
import { failure, open } from './store-fixtures.js';

describe('describeLocation', () => {
  it.each<[Location, string]>([
    ['data/*.parquet', 'data/*.parquet'],
    ['s3://b/a?#@:.parquet', 's3://b/a?#@:.parquet'],
    ['s3://key:sec/ret@b/a', 's3://b/a'],
    ['https://user:secret@127.0.0.1/a.parquet?X-Amz-Signature=secret', 'https://127.0.0.1/a.parquet'],
    [new URL('http://127.0.0.1:9000/a@b#secret'), 'http://127.0.0.1:9000/a@b'],
    ['http://[::1]:9000/a?token=x@secret', 'http://[::1]:9000/a'],
    [new Uint8Array(12), '<12 bytes>'],
    [['a', 'b', 'c'], 'a, b, c'],
    [['a', 'b', 'c', 'd', 'e'], 'a, b, c and 2 more'],
  ])('shows %s as %s', (location, text) => {
    expect(describeLocation(location)).toBe(text);
  });
});

describe('parseAddress', () => {
  it('decodes the key of a URL object, but not of text', () => {
    expect(parseAddress(new URL('s3://b/a b'))).toEqual({ store: 's3', bucket: 'b', key: 'a b' });
    expect(parseAddress('s3://b/a%20b')).toEqual({ store: 's3', bucket: 'b', key: 'a%20b' });
  });

  it.each(['s3://', 's3:///key', 's3://key:secret@b/a', 'file:///a%2Fb', ''])('refuses "%s"', (address) => {
    expect(() => parseAddress(address)).toThrow(expect.objectContaining({ code: 'INVALID_PLAN' }));
  });
});

describe('openLocation', () => {
  it.each([undefined, 7, {}, [['nested']]].map((value) => [value]))('refuses %j', async (location) => {
    await expect(open(location as Location)).rejects.toMatchObject(failure('INVALID_PLAN', 'must be a path'));
  });

  it('finds nothing in an empty array', async () => {
    await expect(open([])).rejects.toMatchObject(failure('NOT_FOUND', 'empty'));
  });

  it('refuses a scheme that it does not know, without repeating the query', async () => {
    const expected = failure('UNSUPPORTED', '"ftp://127.0.0.1/a": ftp:// is not supported');
    await expect(open('ftp://127.0.0.1/a?signature=secret')).rejects.toMatchObject(expected);
  });
});
