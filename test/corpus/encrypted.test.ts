// The encrypted files of apache/parquet-testing, wherever they lie in the corpus. Their keys are published with them, and
// their values follow from the number of the row.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { col, scanParquet } from '../../src/index.js';
import { expectFailure, statsOf } from '../io/parquet/reading.js';
import { SETTINGS } from '../support/settings.js';

const corpus = process.env.SPILLWAY_TEST_CORPUS;
// Files in `aes256` have other keys, and those with external key material need a key service.
const isPublished = (name) => name.endsWith('.parquet.encrypted') && !/aes256|external_key_material/.test(name);
const names = corpus ? readdirSync(corpus, { recursive: true }).filter(isPublished) : [];

const [kf, kc1, kc2] = ['0123456789012345', '1234567890123450', '1234567890123451'].map((key) => Buffer.from(key));
const GIVEN = { footerKey: kf, columnKeys: { double_field: kc1, float_field: kc2 } };
const FOUND = { keyFor: async (metadata) => ({ kf, kc1, kc2 })[Buffer.from(metadata).toString()] };

const fromArrow = (row) => ({
  boolean_field: row % 2 === 0,
  int32_field: row === 0 ? '00:00:00' : `00:00:00.${String(row).padStart(3, '0').replace(/0+$/, '')}`,
  int64_field: [2 * row, 2 * row + 1].map((item) => BigInt(item) * 10n ** 12n),
  float_field: Math.fround(row * Math.fround(1.1)),
  double_field: row * 1.1111111,
  ba_field: row % 2 === 0 ? new TextEncoder().encode(`parquet${String(row).padStart(3, '0')}`) : null,
  flba_field: new Uint8Array(10).fill(row),
});
const fromJava = (row) => ({ double_field: row + 0.5, float_field: row + 0.25, int32_field: row, name: `name_${row}` });

describe.skipIf(!corpus)('the encrypted conformance files', () => {
  const named = (part) =>
    join(
      corpus,
      names.find((name) => name.includes(part)),
    );

  it('are there', () => expect(names.length).toBeGreaterThanOrEqual(7));

  it.each(names)('%s', async (name) => {
    const [length, rowOf] = name.includes('bloom_filter') ? [2000, fromJava] : [50, fromArrow];
    const expected = Array.from({ length }, (_, row) => rowOf(row));
    const aadPrefix = name.includes('aad') ? 'tester' : undefined;
    for (const [keys, settings] of [
      [GIVEN, SETTINGS['one thread']],
      [FOUND, SETTINGS['workers only']],
    ]) {
      const scan = scanParquet(join(corpus, name), { decryption: { ...keys, aadPrefix } });
      expect(await scan.select(...Object.keys(expected[0])).toArray(settings)).toEqual(expected);
      if (rowOf !== fromArrow) continue;
      // Its INT96 values are nanoseconds in 4713 BC, which no unit holds.
      await expect(scan.toArray(settings)).rejects.toMatchObject({
        code: 'OVERFLOW',
        message: expect.stringMatching(/"binary"/),
      });
      const options = { decryption: { ...keys, aadPrefix }, schema: { int96_field: 'binary' } };
      expect(await scanParquet(join(corpus, name), options).toArray(settings)).toEqual(
        expected.map((_, row) => ({ int96_field: new Uint8Array(Int32Array.of(row, row + 1, row + 2).buffer) })),
      );
    }
  });

  it("skips by parquet-java's encrypted bloom filter and page index", async () => {
    const scan = scanParquet(readFileSync(named('bloom_filter')), { decryption: GIVEN });
    const absent = await statsOf(scan.filter(col('double_field').eq(700.75)));
    expect(absent).toMatchObject({ result: [], rowGroupsRead: 0 });
    const present = await statsOf(scan.filter(col('double_field').eq(1900.5)));
    expect(present.result).toEqual([fromJava(1900)]);
    expect(present.pagesSkipped).toBeGreaterThan(0);
  });

  it('reads the plain columns under a plain footer without keys', async () => {
    const rows = await scanParquet(named('plaintext_footer')).select('boolean_field').limit(2).toArray();
    expect(rows).toEqual([{ boolean_field: true }, { boolean_field: false }]);
  });

  it('asks for an AAD prefix that is not stored', () =>
    expectFailure(scanParquet(named('disable_aad'), { decryption: GIVEN }), 'ACCESS_DENIED', /Give aadPrefix/));
});
