// A live stream's chunks end wherever its bytes pause, so these tests give a window that takes in chosen numbers of bytes.
import fc from 'fast-check';
import { afterEach, expect, it, vi } from 'vitest';
import { scanCsv, scanLines, scanNdjson } from '../../../src/index.js';
import { TextWindow } from '../../../src/io/text/window.js';
import { tuned } from '../../support/settings.js';

const { fill } = TextWindow.prototype;
const WORKERS = tuned({ threads: 3 }, { forceWorkers: true });
afterEach(() => vi.restoreAllMocks());

/** All that a caller can see of a scan whose file, once it has been sampled, arrives in pieces of these sizes. */
async function outcome(scan, text: string, options, sizes?: number[], run = {}) {
  const windows = new Set();
  let piece = 0;
  const spy = vi.spyOn(TextWindow.prototype, 'fill').mockImplementation(function (this: TextWindow, size) {
    const isSampled = windows.add(this).size > 1;
    return fill.call(this, sizes && isSampled ? this.length + sizes[piece++ % sizes.length]! : size);
  });
  const rejected: unknown[] = [];
  const onInvalid = ({ line, text, error }) => void rejected.push([line, text, error.message]);
  const onProgress = vi.fn();
  const rows = await scan(Buffer.from(text), { ...options, onInvalid }).toArray({ ...run, onProgress });
  spy.mockRestore();
  return { rows, rejected, empty: onProgress.mock.lastCall![0].emptyRowsSkipped, pieces: piece };
}

async function check(scan, files: fc.Arbitrary<[string, object]>, numRuns: number) {
  let [runs, pieces] = [0, 0];
  const sizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1, maxLength: 5 });
  const property = fc.asyncProperty(files, sizes, async ([text, options], sizes) => {
    const whole = await outcome(scan, text, options);
    const cut = await outcome(scan, text, options, sizes, runs++ % 10 === 0 ? WORKERS : {});
    pieces += cut.pieces;
    expect({ ...cut, pieces: 0 }).toEqual(whole);
  });
  await fc.assert(property, { seed: 13, numRuns });
  expect(pieces).toBeGreaterThan(3 * numRuns);
}

const textOf = (...parts: string[]) =>
  fc.array(fc.constantFrom(...parts), { minLength: 10, maxLength: 90, size: 'max' }).map((all) => all.join(''));
const BREAKS = ['\n', '\n', '\r\n', '\r', '\r\r\n'];

it('cuts CSV at any byte to the same rows, rejections and lines', () => {
  const options = fc.record({
    escape: fc.constantFrom(undefined, '\\'),
    comment: fc.constantFrom(undefined, '#'),
    ragged: fc.constantFrom('error', 'pad'),
    skipFooter: fc.constantFrom(0, 0, 1),
    trim: fc.boolean(),
  });
  const body = textOf(...BREAKS, ',', ',', '"', '"', '""', '\\', '#', ' ', '1', 'é', '2,"x"\n', '3,y\n');
  const files = fc.tuple(fc.boolean(), body, options).map(([isLone, text, given]): [string, object] => {
    const [start, schema] = isLone ? ['a\n1\n1\n', { a: 'string' }] : ['a,b\n1,x\n1,x\n', { a: 'int32', b: 'string' }];
    return [start + text, { ...given, schema, header: true, skipRows: 0, delimiter: ',' }];
  });
  return check(scanCsv, files, 250);
});

it('cuts JSON at any byte to the same rows, rejections and lines', () => {
  const rows = [
    '{"a":1}\n',
    '{"a":2,"b":"}{\\"é"}',
    '{\n  "a": 3,\n  "b": "x"\n}\n',
    '{"a":"x"}\n',
    '{"a":4,"b":"to\n',
    '{"a":\n',
  ];
  const files = textOf(...BREAKS, ...rows).map((text): [string, object] => [
    `{"a":0}\n${text}`,
    { schema: { a: 'int32', b: 'string' } },
  ]);
  return check(scanNdjson, files, 100);
});

it('cuts lines at any byte to the same rows', () =>
  check(
    scanLines,
    textOf(...BREAKS, 'a', 'é', '"', ' ').map((text): [string, object] => [text, {}]),
    60,
  ));
