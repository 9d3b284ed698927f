import { tracingChannel } from 'node:diagnostics_channel';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { describe, expect, it } from 'vitest';
import { inspect as physicalPlanOf } from '../../../../src/exec/execute.js';
import { checkRunOptions } from '../../../../src/exec/run/options.js';
import { col, fromRows, scanParquet } from '../../../../src/index.js';
import { spillway } from '../../../cli/command.js';
import { bytesOf, failure } from '../../../support/output.js';
import { temporaryFolder } from '../../../support/temporary-folder.js';
import { expectFailure, statsOf } from '../reading.js';
import { columnKeys, encrypted, footerKey, KEYS, keyFor, plainFile, ROWS } from './files.js';

const folder = temporaryFolder();
const ONE = { threads: 1 };
const wrong = Buffer.from('a-wrong-key-16-b');
const [hidden, signed] = [encrypted(), encrypted({ plainFooter: true })];
const [stored, omitted] = [encrypted({ aadPrefix: 'north' }), encrypted({ aadPrefix: 'north', omitsPrefix: true })];
const only = (...names) => ROWS.map((row) => Object.fromEntries(names.map((name) => [name, row[name]])));

describe('a key or a prefix that is missing or wrong', () => {
  it.each([
    [/: the file is encrypted. Give its keys in the decryption option/, hidden, undefined],
    [/column "id": the column is encrypted. Give its keys .* or select/, signed, undefined],
    [/column "text": .* none is given for it. Add "text" to columnKeys/, hidden, { footerKey }],
    [/keyFor gave none for it/, signed, { footerKey, keyFor: () => undefined }],
    [/keyFor gave no key for the footer/, hidden, { keyFor: () => undefined }],
    [/cannot be decrypted. Either the footer key in/, hidden, { footerKey: wrong }],
    [/does not match its signature. Either the footer key in/, signed, { footerKey: wrong }],
    [/the key for "text" in the decryption option is wrong/, signed, { footerKey, columnKeys: { text: wrong } }],
    [/does not store. Give aadPrefix/, omitted, KEYS],
    [/Either the footer key or aadPrefix/, omitted, { ...KEYS, aadPrefix: 'south' }],
    [/has the AAD prefix "north", which does not match/, stored, { ...KEYS, aadPrefix: 'south' }],
    [/has no AAD prefix/, hidden, { ...KEYS, aadPrefix: 'south' }],
  ])('gives %s', (message, file, decryption) =>
    expectFailure(scanParquet(file, { decryption }), 'ACCESS_DENIED', message),
  );

  it('leaves the other columns readable', async () => {
    expect(await scanParquet(signed).select('open').toArray(ONE)).toEqual(only('open'));
    expect(await scanParquet(signed).count(ONE)).toBe(ROWS.length);
    const some = scanParquet(hidden, { decryption: { footerKey, columnKeys: { text: wrong } } });
    expect(await some.select('id', 'open').toArray(ONE)).toEqual(only('id', 'open'));
  });
});

it('finds the key of a nested leaf by its own path, or by that of a group around it', async () => {
  const rows = [{ user: { name: 'Ann', tags: ['a'] } }];
  const written = { 'user.name': columnKeys.text, 'user.tags.list.element': columnKeys.items };
  const file = encrypted({ columnKeys: written }, await bytesOf(fromRows(rows), 'writeParquet', ONE));
  const scan = (keys) => scanParquet(file, { decryption: { footerKey, columnKeys: keys } });
  expect(await scan({ user: columnKeys.items, 'user.name': columnKeys.text }).toArray(ONE)).toEqual(rows);
  const name = scan({ 'user.name': columnKeys.text }).select({ name: col('user').field('name') });
  expect(await name.toArray(ONE)).toEqual([{ name: 'Ann' }]);
});

describe('with keys', () => {
  const refuses = (file, message) => expectFailure(scanParquet(file, { decryption: KEYS }), 'CORRUPT_DATA', message);

  it('a plain file is refused', () => refuses([hidden, plainFile()], /neither encrypted nor signed/));

  it('a footer without its signature is refused', () => {
    const file = Buffer.concat([signed.subarray(0, -36), signed.subarray(-8)]);
    file.writeUInt32LE(signed.readUInt32LE(signed.length - 8) - 28, file.length - 8);
    return refuses(file, /signature is malformed/);
  });
});

describe('keyFor', () => {
  it('is called once in a run for each key that is needed', async () => {
    const asked = [];
    const decryption = {
      keyFor(metadata) {
        asked.push(Buffer.from(metadata).toString());
        return keyFor(metadata);
      },
    };
    const scan = () => scanParquet([hidden, signed, stored], { decryption }).select('id', 'text');
    const both = scan().union(scan());
    expect(await both.toArray(ONE)).toHaveLength(6 * ROWS.length);
    expect(asked).toEqual(['footer', 'text']);
    await both.toArray(ONE);
    expect(asked).toEqual(['footer', 'text', 'footer', 'text']);
  });

  it('fails the run with its own error', async () => {
    const error = new Error('The key service is down.');
    const decryption = { footerKey, keyFor: () => Promise.reject(error) };
    await expect(scanParquet(hidden, { decryption }).toArray(ONE)).rejects.toBe(error);
  });

  it('is not waited for once the run is aborted', async () => {
    const controller = new AbortController();
    const decryption = { keyFor: () => new Promise(() => controller.abort('stop')) };
    await expect(scanParquet(hidden, { decryption }).toArray({ signal: controller.signal })).rejects.toBe('stop');
  });
});

describe('keys are never shown', () => {
  const secrets = [footerKey, wrong, ...Object.values(columnKeys)].map((key) => key.subarray(0, 8));
  /** Looks for each key as text, in hex and in decimal, however it is spaced. */
  function expectNoKeys(...values) {
    const shown = inspect(values, { depth: Infinity, showHidden: true, getters: true, maxStringLength: Infinity });
    const text = shown.replace(/[\s,]/g, '');
    for (const key of secrets)
      for (const form of [`${key}`, key.toString('hex'), key.join('')]) expect(text).not.toContain(form);
  }

  it('in a pipeline, its plan, its stats, its traces or its errors', async () => {
    const traces = [];
    const listener = { asyncEnd: (trace) => traces.push(trace) };
    const remembering = Object.assign((metadata) => keyFor(metadata), { cache: footerKey });
    const good = scanParquet(hidden, { decryption: { ...KEYS, keyFor: remembering } });
    const bad = scanParquet(hidden, { decryption: { footerKey, columnKeys: { text: wrong } } });
    tracingChannel('spillway:run').subscribe(listener);
    const outcomes = [await statsOf(good, ONE), await bad.toArray(ONE).catch((error) => error)];
    tracingChannel('spillway:run').unsubscribe(listener);
    expect(traces).toHaveLength(2);
    expectNoKeys(JSON.stringify(await physicalPlanOf(good.plan, checkRunOptions(ONE))));
    expectNoKeys(
      good,
      JSON.stringify(good.plan.source.options),
      await good.explain({ analyze: true }),
      outcomes,
      traces,
    );
  });

  it.each([
    [/^decryption must be an object such as \{ footerKey \}, not a string\.$/, `${footerKey}`],
    [/^decryption.footerKey must be .* not a string. Decode it first, as with [^"]*$/, { footerKey: `${footerKey}` }],
    [/^decryption.columnKeys must be an object of keys, not a string\.$/, { footerKey, columnKeys: `${wrong}` }],
    [/^decryption.keyFor must be a function, not a string\.$/, { keyFor: `${footerKey}` }],
    [/"a" in decryption.columnKeys must be .* not 15 bytes\.$/, { footerKey, columnKeys: { a: wrong.subarray(1) } }],
    [/needs footerKey or keyFor/, { columnKeys }],
    [/Did you mean "footerKey"/, { footerkey: footerKey }],
  ])('in the error %s', (message, decryption) => {
    expect(() => scanParquet(hidden, { decryption })).toThrow(failure('INVALID_PLAN', message));
  });

  it('if keyFor gives one as text', () => {
    const scan = scanParquet(hidden, { decryption: { keyFor: () => `${footerKey}` } });
    return expectFailure(scan, 'INVALID_PLAN', /result of decryption.keyFor must be .* not a string\. [^"]*$/);
  });

  it('by the command, which takes them from a file', async () => {
    const keys = join(folder, 'keys.json');
    const head = (...flags) => spillway(['head', '-', '-n', '1', '--columns', 'text', ...flags], { input: [hidden] });
    expect((await head()).err).toMatch(/Give its keys in --decryption/);
    const json = JSON.stringify({
      footerKey: footerKey.toString('hex'),
      columnKeys: { text: columnKeys.text.toString('hex') },
    });
    writeFileSync(keys, json);
    expect(await head('--decryption', keys)).toMatchObject({ code: 0, out: expect.stringContaining('word 0') });
    writeFileSync(keys, json.replaceAll('"', "'"));
    const mistakes = [await head('--decryption', keys), await head('--decryption', json)];
    expect(mistakes.map(({ err }) => err)).toEqual(
      [/hex digits/, /cannot be read/].map((text) => expect.stringMatching(text)),
    );
    expectNoKeys(mistakes);
  });
});
