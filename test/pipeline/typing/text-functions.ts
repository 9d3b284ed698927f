import { expectTypeOf } from 'vitest';
import { col, lit } from '../../../src/index.js';
import { rowOf, sales } from './sales.js';

const text = sales.derive((c) => ({ label: c.id.cast('string') }));

const results = text.select((c) => ({
  match: c.label.extract(/(\d)/, 1),
  matches: c.label.extractAll(/(?<digit>\d)/, 'digit'),
  maybeMatches: c.region.extractAll(/\d/),
  replaced: c.label.replace(/\d/g, '#'),
  replacedByNull: c.label.replace(/\d/g, c.region),
  pieces: c.label.split(/\s+/),
  padded: c.label.padStart(8, '0'),
  paddedByRow: c.label.padEnd(c.qty, c.region),
  position: c.label.indexOf('7', 1),
  trimmed: c.label.trim(),
  trimmedByNull: c.label.trimStart(c.region),
  fits: c.region.ilike('n%'),
  size: c.label.cast('binary').byteLength(),
  digest: c.label.sha256(),
  unknownDigest: col('anything').md5(),
  host: lit('https://shop.example').urlPart('host'),
  parameter: c.label.urlParam('q'),
  decoded: c.label.urlDecode(),
}));

expectTypeOf(rowOf(results)).toEqualTypeOf<{
  match: string | null;
  matches: string[];
  maybeMatches: string[] | null;
  replaced: string;
  replacedByNull: string | null;
  pieces: string[];
  padded: string;
  paddedByRow: string | null;
  position: number;
  trimmed: string;
  trimmedByNull: string | null;
  fits: boolean | null;
  size: number;
  digest: string;
  unknownDigest: string | null;
  host: string | null;
  parameter: string | null;
  decoded: string;
}>();

// @ts-expect-error A pattern is a RegExp.
text.select((c) => ({ y: c.label.extract('\\d') }));
// @ts-expect-error A replacement is text.
text.select((c) => ({ y: c.label.replace(/\d/, () => '') }));
// @ts-expect-error There is no such part.
text.select((c) => ({ y: c.label.urlPart('hostname') }));
// @ts-expect-error A number is not text.
text.select((c) => ({ y: c.qty.padStart(3, '0') }));
// @ts-expect-error Nor is a decimal.
text.select((c) => ({ y: c.price.md5() }));
