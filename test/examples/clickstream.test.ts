import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { buildSessions } from '../../examples/clickstream.js';
import { scanNdjson, scanParquet } from '../../src/index.js';
import { temporaryFolder } from '../support/temporary-folder.js';

const folder = temporaryFolder();
const [DAY, NEXT] = ['2026-03-01', '2026-03-02'];
const FIREFOX = 'Mozilla/5.0 (X11; Linux x86_64) Gecko/20100101 Firefox/130.0';

const click = (user, time, path, agent = FIREFOX) =>
  JSON.stringify({ at: Date.parse(`${time}Z`), user, url: `https://shop.example${path}`, agent, extra: [1] });

function save(day, name, lines, damage = (bytes) => bytes) {
  mkdirSync(join(folder, 'raw', day), { recursive: true });
  writeFileSync(join(folder, 'raw', day, name), damage(gzipSync(lines.join('\n'))));
}

const sessions = () => scanParquet(join(folder, 'sessions')).sort('start').toArray();
const rejects = join(folder, `rejects-${DAY}.ndjson`);

function session(user, number, [start, end], clicks, others) {
  const visitor = createHash('sha256').update(user).digest('hex');
  const times = { start: new Date(`${start}Z`), end: new Date(`${end}Z`), day: new Date(start.slice(0, 10)) };
  return { visitor, number, ...times, clicks, campaign: null, browser: 'Firefox', bought: false, ...others };
}

it('turns clicks into sessions and rejects, and can do a day again', async () => {
  const bad = [
    ['{"at": 17723', 'not an event'],
    ['{"at": "noon", "user": "ana"}', 'not an event'],
    [click(undefined, `${DAY}T10:00`, '/'), 'no user or time'],
    [click('ana', `${NEXT}T00:00`, '/'), 'another day'],
    [click('ana', `${DAY}T10:01`, ' is no URL'), 'no URL'],
  ];
  save(DAY, 'a.json.gz', [
    click('ana', `${DAY}T10:30`, '/checkout/done'),
    click('zoë', `${DAY}T12:00`, '/toys', 'curl/8.0'),
    '',
    ...bad.map(([line]) => line),
  ]);
  save(DAY, 'b.json.gz', [
    click('ana', `${DAY}T11:00:01`, '/help'),
    click('ana', `${DAY}T10:00`, '/?utm_campaign=v%C3%A5r+sale'),
  ]);
  save(NEXT, 'a.json.gz', [click('ana', `${NEXT}T08:00`, '/')]);
  const expected = [
    session('ana', 1, [`${DAY}T10:00`, `${DAY}T10:30`], 2, { landing: '/', campaign: 'vår sale', bought: true }),
    session('ana', 2, [`${DAY}T11:00:01`, `${DAY}T11:00:01`], 1, { landing: '/help' }),
    session('zoë', 1, [`${DAY}T12:00`, `${DAY}T12:00`], 1, { landing: '/toys', browser: null }),
    session('ana', 1, [`${NEXT}T08:00`, `${NEXT}T08:00`], 1, { landing: '/' }),
  ];

  await buildSessions(folder, NEXT);
  for (const _ of ['first', 'again']) {
    const { filesRead, files } = await buildSessions(folder, DAY);
    expect([filesRead, files.map(({ rows }) => rows)]).toEqual([2, [3, 5]]);
    expect(await sessions()).toEqual(expected);
    expect(await scanNdjson(rejects).toArray()).toEqual(
      bad.map(([line, fault]) => ({ file: join(folder, 'raw', DAY, 'a.json.gz'), fault, line })),
    );
  }

  const before = readFileSync(rejects, 'utf8');
  save(DAY, 'c.json.gz', [click('bo', `${DAY}T23:00`, '/'), 'oops'], (bytes) => bytes.subarray(0, -6));
  await expect(buildSessions(folder, DAY)).rejects.toMatchObject({ code: 'CORRUPT_DATA' });
  expect([await sessions(), readFileSync(rejects, 'utf8')]).toEqual([expected, before]);
});
