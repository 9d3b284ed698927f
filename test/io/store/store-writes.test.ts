import { mkdir, readdir, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import type { Folder } from '../../../src/io/store/folder.js';
import { openFolder } from '../../../src/io/store/open/open-folder.js';
import type { UploadOptions } from '../../../src/io/store/s3/upload/uploader.js';
import { backends } from '../../support/stores.js';
import { failure, MiB, open, readTail, sampleBytes, temporaryFolder, withUploader, write } from './store-fixtures.js';

const large = sampleBytes(11 * MiB);
const broken = new Error('the run failed');
const control = { signal: new AbortController().signal, fail() {} };

function inFolder(location: string, options: UploadOptions, use: (folder: Folder) => Promise<void>): Promise<void> {
  return withUploader(options, async (uploader) => use(await openFolder(location, uploader, control.signal)));
}

async function add(folder: Folder, path: string): Promise<void> {
  const sink = await folder.open(path, control);
  await sink.write(Buffer.from(path));
  await sink.commit();
}

describe.each(backends.filter(({ hasFolders }) => hasFolders))('writing to $name', (backend) => {
  const at = (key: string) => backend.location(key) as string;
  const contents = async (key: string) => readTail((await open(at(key), backend.options)).file, Infinity);
  beforeAll(() => backend.put('old', Buffer.from('old')));
  afterAll(() => backend.close());

  it.each([0, 100, 5 * MiB + 1, large.length])('stores %i bytes', async (length) => {
    const key = `a b+%20é ${length}`;
    await write(at(key), large.subarray(0, length), backend.options);
    expect((await contents(key)).equals(large.subarray(0, length))).toBe(true);
    expect(await backend.openUploads(key)).toBe(0);
  });

  it.each([100, large.length])('keeps the old file if a run fails after %i bytes', async (length) => {
    const beforeEnd = () => Promise.reject(broken);
    await expect(write(at('old'), large.subarray(0, length), { ...backend.options, beforeEnd })).rejects.toBe(broken);
    expect(String(await contents('old'))).toBe('old');
    expect(await backend.openUploads('old')).toBe(0);
  });

  it('fills, lists and empties a folder, and spares what is not its data', async () => {
    const paths = ['a&<b', 'k=1/m=%2F/a', 'k=1/z', 'k=2/é +'];
    for (const key of ['t[1]/_SUCCESS', 't[1]2/a', 't1/a']) await backend.put(key, Buffer.from(key));
    await inFolder(at('t[1]'), backend.options, async (folder) => {
      await Promise.all(paths.map((path) => add(folder, path)));
      await (await folder.open('k=3/discarded', control)).discard(broken);
      expect(await folder.list()).toEqual(paths);
      expect(String(await contents('t[1]/k=1/m=%2F/a'))).toBe('k=1/m=%2F/a');
      await folder.delete([...paths.slice(0, 3), 'never/there']);
      expect(await folder.list()).toEqual(paths.slice(3));
    });
    expect(String(await contents('t[1]/_SUCCESS'))).toBe('t[1]/_SUCCESS');
  });

  it('lists nothing in a folder that does not exist', () =>
    inFolder(at('o*'), backend.options, async (folder) => expect(await folder.list()).toEqual([])));

  it.each(['../old', 'a/../../old', '/old', 'a//b', '..\\old', '.', ''])('refuses the path %j in a folder', (path) =>
    inFolder(at('t'), backend.options, async (folder) => {
      await expect(folder.open(path, control)).rejects.toMatchObject(failure('INVALID_VALUE', 'not a path inside'));
      await expect(folder.delete([path])).rejects.toMatchObject(failure('INVALID_VALUE', 'not a path inside'));
    }),
  );
});

describe('a local folder', () => {
  it('keeps no folder that is left empty', async () => {
    const root = join(await temporaryFolder(), 'new/table');
    await inFolder(root, {}, async (folder) => {
      for (const path of ['a/b/c', 'a/d', 'e/f/g']) await add(folder, path);
      await (await folder.open('h/i/j', control)).discard(broken);
      await folder.delete(['a/b/c', 'e/f/g']);
    });
    expect((await readdir(root, { recursive: true })).sort()).toEqual(['a', 'a/d']);
  });

  it('neither writes nor deletes through a link that leads out', async () => {
    const [root, outside] = [await temporaryFolder(), await temporaryFolder()];
    await mkdir(join(outside, 'empty'));
    await writeFile(join(outside, 'kept'), '');
    await symlink(outside, join(root, 'k=1'));
    await symlink(join(outside, 'kept'), join(root, 'file'));
    await inFolder(root, {}, async (folder) => {
      const refused = failure('ACCESS_DENIED', 'symbolic link');
      for (const path of ['k=1/new/a', 'k=1/empty/a', 'file'])
        await expect(add(folder, path)).rejects.toMatchObject(refused);
      await expect(folder.delete(['k=1/kept'])).rejects.toMatchObject(refused);
    });
    expect((await readdir(outside)).sort()).toEqual(['empty', 'kept']);
  });
});
