import fc from 'fast-check';
import { expect, test } from 'vitest';
import { col, fromRows } from '../../../../src/index.js';
import { URL_PARTS } from '../../../../src/plan/calls/text.js';
import { type Cases, expectAgreement, tableOf } from '../agreement.js';
import { differences, ENCODINGS, type Reference, sample, textsOf, valuesOf } from './samples.js';

const [s, t] = [col('s'), col('t')];
const anyOf = (words: string) => fc.constantFrom(...words.split(' '));
const joined = (...parts: fc.Arbitrary<string>[]) => fc.tuple(...parts).map((texts) => texts.join(''));

// DuckDB has no functions for the parts of a URL, so it takes them from URLs in normal form with a regular expression.
const normal = joined(
  anyOf('https://shop.example http://a.b.example:8080 ftp://10.0.0.1 '),
  anyOf('/ /cart /a/b.html /caf%C3%A9'),
  anyOf(' ? ?q=a+b ?id=7&q=%E6%97%A5&q=2 ?faq=1&q ?id=100%'),
  anyOf('  #top #?q=1'),
);
const pairs = sample(fc.tuple(fc.option(normal), fc.option(anyOf('q id é'))), 100);
const part = (group: number) =>
  `nullif(regexp_extract(s, '^(?:(\\w+)://([^/:]+)(?::(\\d+))?)?([^?#]*)(?:\\?([^#]*))?(?:#(.*))?', ${group}), '')`;
const parameter = (name: string) =>
  `url_decode(replace(regexp_extract_all(split_part(s, '#', 1), '[?&]' || ${name} || '(?:=|&|$)([^&]*)', 1)[1], '+', ' '))`;

const CASES: Cases = {
  ...Object.fromEntries(URL_PARTS.map((name, index) => [part(index + 1), s.urlPart(name)])),
  [parameter("'q'")]: s.urlParam('q'),
  [parameter('t')]: s.urlParam(t),
  'url_decode(s)': s.urlDecode(),
  "url_decode(t || '%20%zz%')": t.padEnd(t.length().add(7), '%20%zz%').urlDecode(),
};

test.each(ENCODINGS)('%s URLs agree with DuckDB', async (name, options) => {
  await expectAgreement(name, await tableOf(name, valuesOf(pairs), options), CASES);
});

const READ = {
  scheme: (url: URL) => url.protocol.slice(0, -1),
  host: (url: URL) => url.hostname,
  port: (url: URL) => url.port,
  path: (url: URL) => url.pathname,
  query: (url: URL) => url.search.slice(1),
  fragment: (url: URL) => url.hash.slice(1),
};

function parse(text: string, base?: string): URL | undefined {
  try {
    return new URL(text, base);
  } catch {
    return undefined;
  }
}

/** A part of a relative URL is its own if it is the same whatever the base. */
const partReferences = URL_PARTS.map((name): Reference => {
  const expected = (text: string) => {
    const bases = /^[\0- ]*[/?#]/.test(text) ? ['https://one.example/1', 'wss://two.example:2/2'] : [undefined];
    const found = bases.map((base) => parse(text, base)).map((url) => url && READ[name](url));
    return (found[0] === found.at(-1) && found[0]) || null;
  };
  return [name, s.urlPart(name), expected];
});

test('every ASCII character in every part is read as URL reads it', async () => {
  const forms =
    '*http://a.b/ ht*tp://a.b http://*a.b/ http://a*b/ http://a.b* http://a.b:8*/ http://a.b/*/c http://a.b/c* /*a /a?b*c /a#b*c *';
  const texts = forms
    .split(' ')
    .flatMap((form) => Array.from({ length: 128 }, (_, code) => form.split('*').join(String.fromCharCode(code))));
  expect(await differences(texts, partReferences)).toEqual([]);
});

test('odd and invalid URLs are read as URL reads them', async () => {
  const urls = joined(
    anyOf('http:// http:// https:// https:// HTTP:// http:/ http: // mailto: android-app:// \thttps://  '),
    fc.oneof(
      anyOf('shop.example a-b.c_d localhost  '),
      anyOf(
        'Shop.Example xn--bcher-kva.example a.xn--a bücher.example 1.2.3.4 a.1 a.0x 1.2 [::1] u:p@a.b a.b. a..b a--b',
      ),
    ),
    fc.oneof(fc.constant(''), anyOf(': :80 :443 :080 :0 :8080 :65535 :65536 :4294967376 :x :80@c.d')),
    textsOf([...'///..??#ab2é \\', '%2e', '%2E', '%20', '%', 'long-segment-of-a-path'], 7),
  );
  expect(await differences(sample(fc.option(urls), 2000), partReferences)).toEqual([]);
});

const ESCAPES = ['%', '%2', '%20', '%71', '%26', '%3d', '%2B', '%C3', '%a9', '%C3%A9', '%ff', '%F0%9F', '%zz'];
const queries = sample(fc.option(textsOf([...'qq==&&+?é', '&q=', 'a-value-of-over-16-bytes', ...ESCAPES], 9)), 600);

test('parameters are those of URLSearchParams', async () => {
  const references = ['q', '', ' ', 'é', 'q=', '%'].map((name): Reference => {
    const expected = (text: string) => new URL(text, 'https://a.example').searchParams.get(name);
    return [`urlParam('${name}')`, s.urlParam(name), expected];
  });
  const urls = queries.map((query, row) => query && `/p?${query}${row % 3 === 0 ? '#&q=1' : ''}`);
  expect(await differences(urls, references)).toEqual([]);
});

test('malformed escapes stay, and bytes that are not UTF-8 become U+FFFD', async () => {
  const expected = (text: string) => {
    const bytes = Buffer.from(text).toString('latin1');
    const decoded = bytes.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
    return Buffer.from(decoded, 'latin1').toString();
  };
  expect(await differences(queries, [['urlDecode', s.urlDecode(), expected]])).toEqual([]);
});

test('text that is no URL has no parts, but may have parameters', async () => {
  const rows = fromRows(['-', '', 'shop.example/a?q=1'].map((text) => ({ s: text })));
  expect(await rows.select({ host: s.urlPart('host'), path: s.urlPart('path'), q: s.urlParam('q') }).toArray()).toEqual(
    [
      { host: null, path: null, q: null },
      { host: null, path: null, q: null },
      { host: null, path: null, q: '1' },
    ],
  );
});

test('an unknown part is refused with the known ones', () => {
  expect(() => s.urlPart('hostname' as never)).toThrow(/needs "scheme", "host", .* or "fragment", but got "hostname"/);
});
