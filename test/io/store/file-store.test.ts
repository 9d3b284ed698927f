import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { chmod, mkdir, rm, symlink, truncate, utimes, writeFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { beforeEach, describe, expect, it } from 'vitest';
import { fileError } from '../../../src/io/store/local/file-errors.js';
import { LocalReader } from '../../../src/io/store/local/local-file.js';
import type { StoredFile } from '../../../src/io/store/store.js';
import { failure, open, read, sampleBytes, temporaryFolder } from './store-fixtures.js';

const bytes = sampleBytes(1000);
let folder: string;
let path: string;
beforeEach(async () => {
  folder = await temporaryFolder();
  path = join(folder, 'a file');
  await writeFile(path, bytes);
});

async function readBlocking(file: StoredFile, start: number, length: number): Promise<Buffer> {
  const reader = new LocalReader(structuredClone(file.local!));
  const target = new Uint8Array(new SharedArrayBuffer(length + 1), 1);
  try {
    reader.read(start, target);
    return Buffer.from(target);
  } finally {
    reader.close();
    reader.close();
  }
}

describe.each([
  ['StoredFile', read],
  ['LocalReader', readBlocking],
])('a local file through %s', (_, readRange) => {
  it('reads a range, also after a change of permissions', async () => {
    const { file } = await open(path);
    await chmod(path, 0o400);
    expect(await readRange(file, 10, 500)).toEqual(bytes.subarray(10, 510));
    await expect(readRange(file, 999, 2)).rejects.toMatchObject(failure('CORRUPT_DATA', path));
  });

  it.each([
    ['cut short', 'OBJECT_CHANGED', () => truncate(path, 20)],
    ['rewritten', 'OBJECT_CHANGED', () => writeFile(path, sampleBytes(1000, 1)).then(() => utimes(path, 1, 1))],
    ['removed', 'NOT_FOUND', () => rm(path)],
    ['turned into a folder', 'IO', () => rm(path).then(() => mkdir(path))],
  ])('fails once it is %s, and leaves no descriptor open', async (_, code, change) => {
    const { file } = await open(path);
    const descriptors = readdirSync('/dev/fd').length;
    await readRange(file, 10, 500);
    await change();
    await expect(readRange(file, 10, 500)).rejects.toMatchObject(failure(code, path));
    expect(readdirSync('/dev/fd')).toHaveLength(descriptors);
  });
});

describe('local locations', () => {
  const namesAt = async (location: string | URL) => (await open(location)).files.map(({ name }) => name);

  it('takes file URLs', async () => {
    expect(await namesAt(pathToFileURL(path))).toEqual([path]);
    expect(await namesAt(`${pathToFileURL(folder).href}/*`)).toEqual([path]);
  });

  it('keeps a relative name, but reads by the absolute path', async () => {
    const { file } = await open(join(relative('.', folder), '*'));
    expect([file.name, file.local?.path]).toEqual([relative('.', path), path]);
    expect(await namesAt('package.jso?')).toEqual(['package.json']);
  });

  it('takes the folders of a glob literally as far as they exist', async () => {
    await mkdir(join(folder, '[2026]'));
    await writeFile(join(folder, '[2026]', 'x'), bytes);
    expect(await namesAt(join(folder, '[2026]', '*'))).toEqual([join(folder, '[2026]', 'x')]);
  });

  it('takes a glob that is longer than any name', async () => {
    expect(await namesAt(join(folder, `{${'other,'.repeat(60)}a file}`))).toEqual([path]);
  });

  it('follows links, but not in circles', async () => {
    await symlink(path, join(folder, 'link'));
    await symlink(folder, join(folder, 'up'));
    expect(await namesAt(folder)).toEqual([path, join(folder, 'link')]);
  });

  it('fails on a broken link only if it is selected', async () => {
    await symlink(join(folder, 'gone'), join(folder, 'broken'));
    expect(await namesAt(join(folder, 'a*'))).toEqual([path]);
    await expect(open(folder)).rejects.toMatchObject(failure('NOT_FOUND', 'broken link'));
  });

  it('refuses a pipe by name, and passes over one in a folder', async () => {
    execFileSync('mkfifo', [join(folder, 'pipe')]);
    await expect(open(join(folder, 'pipe'))).rejects.toMatchObject(failure('UNSUPPORTED', 'pipe'));
    expect(await namesAt(folder)).toEqual([path]);
  });

  it('reports a refusal as ACCESS_DENIED', () => {
    // Made by hand, because the tests may run as root, whom nothing refuses.
    const cause = Object.assign(new Error('permission denied'), { code: 'EACCES' });
    expect(fileError(cause, 'read', path)).toMatchObject({ ...failure('ACCESS_DENIED', path), cause });
  });
});

it('bundles LocalReader without any package', async () => {
  const entry = fileURLToPath(new URL('../../../src/io/store/local/local-file.ts', import.meta.url));
  const { metafile } = await build({
    entryPoints: [entry],
    bundle: true,
    platform: 'node',
    write: false,
    metafile: true,
  });
  expect(Object.keys(metafile.inputs).filter((input) => !input.startsWith('src/'))).toEqual([]);
});
