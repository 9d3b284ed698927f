import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import { beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { fromRows, scanCsv } from '../../../src/index.js';
import { temporaryPath } from '../../../src/io/store/local/temporary-files.js';
import { failure, temporaryFolder } from '../store/store-fixtures.js';

vi.mock('node:fs/promises', async (original) => {
  const real = await original<typeof fs>();
  return { ...real, mkdir: vi.fn(real.mkdir), open: vi.fn(real.open), unlink: vi.fn(real.unlink) };
});
const real = await vi.importActual<typeof fs>('node:fs/promises');

let root: string;
beforeEach(async () => {
  vi.resetAllMocks();
  root = await temporaryFolder();
});

const table = (...keys: string[]) => fromRows(keys.map((k, v) => ({ k, v })));
const write = (keys: string[], mode = 'error') => table(...keys).writeCsv(root, { partitionBy: 'k', mode });
const read = async () => (await scanCsv(root).sort('k').toArray()).map(({ k }) => k);
const entries = async () => (await fs.readdir(root, { recursive: true })).sort();
const systemError = (code: string) => Object.assign(new Error(code), { code });

describe("a killed writer's temporary file", () => {
  /** Leaves a file named as that of a process with this id and start, or on another host. */
  async function leave(folder: string, owner: { host?: string; pid?: number; start?: number }): Promise<string> {
    const [prefix, host, pid, start, ...rest] = basename(await temporaryPath(folder)).split('-');
    const path = join(folder, [prefix, owner.host ?? host, owner.pid ?? pid, owner.start ?? start, ...rest].join('-'));
    await fs.mkdir(folder, { recursive: true });
    await fs.writeFile(path, '');
    return path;
  }

  async function endedProcess(): Promise<number> {
    const child = spawn(process.execPath, ['-e', 'setTimeout(() => {}, 60_000)']);
    child.kill('SIGKILL');
    await once(child, 'exit');
    return child.pid!;
  }

  it('goes with the next write to its table, and so does its partition', async () => {
    await leave(join(root, 'k=gone'), { pid: await endedProcess() });
    await write(['a']);
    expect(await entries()).toEqual(['k=a', expect.stringMatching(/^k=a.part-/)]);
  });

  it('goes with the next single file beside it, unless its writer may be alive', async () => {
    const [host, longAgo] = ['0'.repeat(16), new Date(0)];
    const released = join(root, `.spillway-${randomUUID()}.tmp`);
    const [live, elsewhere, stale] = [await leave(root, {}), await leave(root, { host }), await leave(root, { host })];
    await leave(root, { pid: await endedProcess() });
    if (process.platform === 'linux') await leave(root, { start: 1 }); // Its id has been given to this process.
    for (const path of [released, join(root, '.mine.tmp')]) await fs.writeFile(path, '');
    for (const path of [live, stale, released, join(root, '.mine.tmp')]) await fs.utimes(path, longAgo, longAgo);
    await table('a').writeCsv(join(root, 'out.csv'));
    expect(await entries()).toEqual(['.mine.tmp', basename(live), basename(elsewhere), 'out.csv'].sort());
  });
});

describe('a disk that ignores letter case', () => {
  beforeEach(() => {
    vi.mocked(fs.mkdir).mockImplementation(async (path, options) => {
      const names = await fs.readdir(dirname(String(path)));
      const twin = names.find((name) => name.toLowerCase() === basename(String(path)).toLowerCase());
      if (!twin || twin === basename(String(path))) return real.mkdir(path, options);
      // The folder answers to the other name too, but is listed only under its own.
      await fs.symlink(twin, path);
      const hidden = vi.spyOn(fs, 'readdir');
      hidden.mockImplementation((async (folder, options) => {
        const listed = await real.readdir(folder, options);
        return listed.filter((entry) => join(String(folder), String(entry.name ?? entry)) !== path);
      }) as never);
      onTestFinished(() => hidden.mockRestore());
      throw systemError('EEXIST');
    });
  });

  it('is not given two values that differ only so', async () => {
    await expect(write(['North', 'north'])).rejects.toMatchObject(failure('INVALID_VALUE', 'from "k=North"'));
  });

  it.each(['append', 'overwritePartitions', 'overwrite'])('keeps North from north in the mode %s', async (mode) => {
    await write(['North']);
    await expect(write(['north'], mode)).rejects.toMatchObject(failure('INVALID_VALUE', 'merge'));
    expect(await read()).toEqual(['North']);
  });

  it('takes a key that is spelt another way', async () => {
    await fromRows([{ K: 'a', v: 1 }]).writeCsv(root, { partitionBy: 'K' });
    await write(['a'], 'overwritePartitions');
    expect((await scanCsv(root).toArray()).map(({ v }) => v)).toEqual([0]);
  });
});

describe('an overwrite on disk', () => {
  beforeEach(() => write(['a', 'b']).then(() => {}));

  it('syncs the folders of the new files before it deletes an old one', async () => {
    const events: string[] = [];
    vi.mocked(fs.open).mockImplementation(async (path, ...rest) => {
      const handle = await real.open(path, ...rest);
      return Object.assign(handle, { sync: async () => void events.push(`sync ${relative(root, String(path))}`) });
    });
    vi.mocked(fs.unlink).mockImplementation((path) => {
      if (String(path).endsWith('.csv')) events.push('delete');
      return real.unlink(path);
    });
    await write(['c'], 'overwrite');
    expect([events.slice(0, 2).sort(), events.slice(2)]).toEqual([
      ['sync ', 'sync k=c'],
      ['delete', 'delete'],
    ]);
  });

  it('writes nothing if a partition lies behind a link that leads out', async () => {
    const outside = await temporaryFolder();
    await fs.writeFile(join(outside, 'old.csv'), 'v\n1\n');
    await fs.symlink(outside, join(root, 'k=z'));
    await expect(write(['c'], 'overwrite')).rejects.toMatchObject(failure('ACCESS_DENIED', 'symbolic link'));
    expect(await read()).toEqual(['a', 'b', 'z']);
  });

  it.each([
    [/k=b/, ['a', 'b'], 'permission to delete'],
    [/k=[ab].part/, ['a', 'b'], 'undone'],
    [/k=b.part/, ['b', 'c'], 'must be removed by hand'],
  ])('that may not delete %s ends with %j', async (locked, expected, text) => {
    vi.mocked(fs.unlink).mockImplementation((path) =>
      locked.test(String(path)) ? Promise.reject(systemError('EPERM')) : real.unlink(path),
    );
    await expect(write(['c'], 'overwrite')).rejects.toMatchObject(failure('ACCESS_DENIED', text));
    expect(await read()).toEqual(expected);
  });
});

it.each([
  ['a single file', () => table('a').writeCsv(join(root, 'out.csv'))],
  ['a folder', () => write(['a'])],
])('a failed write of %s names a temporary file that it cannot remove', async (_, run) => {
  vi.mocked(fs.unlink).mockRejectedValue(systemError('EPERM'));
  vi.mocked(fs.open).mockImplementation(async (...args) =>
    Object.assign(await real.open(...args), { writeFile: () => Promise.reject(systemError('ENOSPC')) }),
  );
  const error = await run().catch((error) => error);
  const leftBehind = (await entries()).filter((path) => path.endsWith('.tmp')).map((path) => join(root, path));
  expect(leftBehind).toHaveLength(1);
  expect(error).toMatchObject({ ...failure('IO', leftBehind[0]), leftBehind, cause: failure('IO', 'ENOSPC') });
});
