// A conversion keeps the rows and little else: not a workbook's other sheets, the lines above a header, or what a flag
// leaves out. So it must never replace its own input.

import { fstatSync, type Stats } from 'node:fs';
import { realpath, stat } from 'node:fs/promises';
import { sep } from 'node:path';
import { quote } from '../errors/spillway-error.js';
import type { FolderOptions, LocationOptions } from '../index.js';
import { parseAddress, s3Url } from '../io/store/address.js';
import type { StoredFile } from '../io/store/store.js';
import { STANDARD } from './input.js';
import { withFiles } from './listing.js';
import type { Host } from './terminal.js';
import { UsageError } from './usage-error.js';

type Test = (file: Pick<StoredFile, 'name' | 'local'>) => Promise<boolean>;

/** Refuses a write to `to` that would replace or delete a file of `from`. With `folder`, it writes a folder. */
export async function refuseOverlap(
  [from, to]: readonly [string, string],
  folder: FolderOptions | undefined,
  store: LocationOptions,
  host: Host,
): Promise<void> {
  if (folder && !folder.mode?.startsWith('overwrite')) return;
  const refusal = (name: string): Error =>
    new UsageError(`Writing ${quote(to)} would replace ${name}, which is being read. Write to another location.`);
  const written = await fileAt(to, host.stdout);
  if (isSameFile(await fileAt(from, host.stdin), written))
    throw refusal(from === STANDARD ? 'standard input' : quote(from));
  if (from === STANDARD || (await stat(from).catch(() => undefined))?.isFIFO()) return;
  const isReplaced = await testFor(from, to, written, folder !== undefined);
  if (!isReplaced) return;
  await withFiles([from], { ...store, tableLog: 'ignore' }, host.signal, async (files) => {
    for (const file of files) if (await isReplaced(file)) throw refusal(quote(file.name));
  });
}

/** Which files the write would replace, unless it is plain that none of `from` is among them. */
async function testFor(
  from: string,
  to: string,
  written: Stats | undefined,
  isFolder: boolean,
): Promise<Test | undefined> {
  const [source, target] = [parseAddress(from), parseAddress(to)];
  if (source.store === 's3' && target.store === 's3' && source.bucket === target.bucket) {
    const url = s3Url(target);
    return async ({ name }) => (isFolder ? name.startsWith(url.replace(/\/?$/, '/')) : name === url);
  }
  if (source.store !== 'file' || target.store !== 'file' || !written) return undefined;
  if (!isFolder) return async ({ name, local }) => isSameFile(await stat(local?.path ?? name), written);
  const root = (await realpath(target.path)).replace(/[\\/]?$/, sep);
  return async ({ name, local }) => (await realpath(local?.path ?? name)).startsWith(root);
}

/** What is at a local path, or behind a standard stream. */
async function fileAt(location: string, { fd }: { readonly fd?: number }): Promise<Stats | undefined> {
  if (location === STANDARD) return fd === undefined ? undefined : fstatSync(fd);
  const address = parseAddress(location);
  return address.store === 'file' ? stat(address.path).catch(() => undefined) : undefined;
}

function isSameFile(one: Stats | undefined, other: Stats | undefined): boolean {
  return one?.isFile() === true && one.dev === other?.dev && one.ino === other.ino;
}
