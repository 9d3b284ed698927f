import { expect, test } from 'vitest';
import { col, fromRows, lit } from '../../../src/index.js';

const x = col('x');
const rows = fromRows([{ x: new Date('2026-03-05T15:04:09.012Z') }]);

function refusal(message: string): unknown {
  return expect.objectContaining({ code: 'INVALID_PLAN', message: expect.stringContaining(message) });
}

test.each([
  ['YYYY-MM-DD', '%Y-%m-%d', '2026-03-05'],
  ['dd/mm/yy hh:mm', '%d/%m/%y %H:%M', '05/03/26 15:04'],
  ['YYYY-MM-DD HH:MM:SS', '%Y-%m-%d %H:%M:%S', '2026-03-05 15:04:09'],
  ["yyyy-MM-dd'T'HH:mm:ss.SSSXXX", '%Y-%m-%dT%H:%M:%S.%g%:z', '2026-03-05T15:04:09.012+00:00'],
  ['YYYYMMDD', '%Y%m%d', '20260305'],
  ['DD Mon YYYY HH24:MI', '%d %b %Y %H:%M', '05 Mar 2026 15:04'],
  ['dddd, MMMM D [at] h:mm A', '%A, %B %-d at %-I:%M %p', 'Thursday, March 5 at 3:04 PM'],
])('the pattern %s is told to be %s', async (foreign, meant, expected) => {
  expect(() => x.format(foreign)).toThrow(refusal(`Write "${meant}" instead.`));
  expect(() => x.parseTimestamp(foreign)).toThrow(refusal(`Write "${meant}" instead.`));
  expect(await rows.select({ y: x.format(meant) }).toArray()).toEqual([{ y: expected }]);
});

test.each([
  [() => x.format(''), 'it has no strftime directive, such as %Y for the year. Write one such as'],
  [() => x.format('iso'), 'Write one such as'],
  [() => x.format('%Y-%k'), '%k is not a directive. Write %% for a percent sign. The directives are %Y %y'],
  [() => x.format('%Y 100%'), '% is not a directive'],
  [() => x.format('%S%.3f'), '%.3f is not a directive. For a fraction of a second'],
  [() => x.parseTimestamp('%s'), ".fromEpoch('s')"],
  [() => x.format('%Y'.repeat(101)), 'it has over 200 characters'],
  [() => x.format(x as never), 'format() needs a strftime pattern'],
  [() => x.parseDate('%Y-%M-%d'), 'it has a year and a day, but no month. The month is %m'],
  [() => x.parseDate('%Y-%M'), 'it has a minute, but no hour'],
  [() => x.tryParseTimestamp('%F %H:%m'), '%F and %m both give the month'],
  [() => x.parseTimestamp('%F %I:%M'), 'it needs %p'],
  [() => x.parseDate('%Y-W%V'), 'an ISO week (%V) and an ISO year (%G) go together'],
  [() => x.parseDate('%Y %j %m'), '%j and %m name the day in two ways'],
  [() => x.parseTimestamp('%F', { timeZone: 'Oslo' }), 'parseTimestamp() needs a known time zone'],
  [() => x.toZone(undefined as never), 'toZone() needs a known time zone'],
  [() => x.fromEpoch('seconds' as never), 'fromEpoch() has no unit "seconds". Choose from "s", "ms", "us", "ns".'],
  [() => x.truncate('day', { every: 0 }), 'an every that is a whole number from 1 to 1000000'],
  [() => x.truncate('day', { every: 1.5 }), 'an every that is a whole number'],
])('a mistake is refused at the call: %s', (build, message) => {
  expect(build).toThrow(refusal(message));
});

test.each([
  [x.parseDate('%F'), 'It is a timestamp already'],
  [x.cast('time').format('%F'), 'format() needs a date or a timestamp for %F'],
  [x.cast('time').format('%T%z'), 'format() needs a timestamp with a zone for %z'],
  [lit('2026-01-01T00:00+01:00').assumeZone('UTC'), 'It is an instant already'],
])('an operand of the wrong type is refused: %#', async (y, message) => {
  await expect(rows.select({ y }).schema()).rejects.toEqual(refusal(message));
});

test('explain shows each option', async () => {
  const y = x.truncate('hour', { every: 6 }).format('%c', { timeZone: 'Asia/Tokyo' }).parseTimestamp('%c').epoch('ms');
  expect(await rows.select({ y }).explain()).toContain(
    "epoch(parseTimestamp(format(truncate(x, unit: 'hour', every: 6), pattern: '%c', timeZone: 'Asia/Tokyo'), pattern: '%c'), epochUnit: 'ms')",
  );
});
