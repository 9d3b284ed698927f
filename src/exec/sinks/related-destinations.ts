// What the destinations of several outputs have to do with each other.

import { realpathSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { invalidPlan } from '../../errors/messages.js';
import { quote } from '../../errors/spillway-error.js';
import { IcebergTable, optionsOf } from '../../io/iceberg/catalog/options.js';
import { describeAddress, locationOf, parseAddress } from '../../io/store/address.js';
import { isLocation } from '../../io/store/open/destination.js';
import { dataFiles } from '../../io/store/selection.js';
import type { PlannedOutput } from './output.js';

/** Refuses outputs of which one would replace another, or be taken for a file of another's folder. */
export function checkApart(outputs: readonly PlannedOutput[]): void {
  const places = outputs.map(({ destination }) => identityOf(destination));
  for (const [position, { destination, isFolder }] of outputs.entries()) {
    const place = places[position]!;
    const name = nameOf(destination);
    if (places.indexOf(place) < position)
      throw invalidPlan(`Two outputs write to ${name}. Give each its own destination, or union() their rows.`);
    if (!isFolder) continue;
    const isWithin = (other: unknown): boolean =>
      typeof other === 'string' &&
      other.startsWith(`${place}/`) &&
      dataFiles.includes(other.slice(`${place}/`.length).split('/'));
    const inner = places.find(isWithin);
    if (inner === undefined) continue;
    throw invalidPlan(
      `The output ${quote(String(inner))} lies in the folder ${name} of another, and would be read and replaced with it. ` +
        'Write it elsewhere, or start its name with "_".',
    );
  }
}

/** A folder write makes its folder and those around it, so the files of other outputs may lie in them too. */
export async function makeCommonFolders(outputs: readonly PlannedOutput[]): Promise<void> {
  const local = outputs.flatMap(({ destination, isFolder }) =>
    isLocation(destination) && parseAddress(destination).store === 'file'
      ? [{ place: placeOf(destination), isFolder }]
      : [],
  );
  for (const parent of local.flatMap(({ place, isFolder }) => (isFolder ? [] : [dirname(place)]))) {
    // Whatever stands in the way is reported as the file is opened.
    if (local.some(({ place, isFolder }) => isFolder && `${place}/`.startsWith(`${parent}/`)))
      await mkdir(parent, { recursive: true }).catch(() => {});
  }
}

function nameOf(destination: PlannedOutput['destination']): string {
  if (destination instanceof IcebergTable) return quote(destination.label);
  return isLocation(destination) ? quote(describeAddress(destination)) : 'one writable';
}

/** Something that is equal for two ways to name one destination. */
function identityOf(destination: PlannedOutput['destination']): unknown {
  if (!(destination instanceof IcebergTable)) return isLocation(destination) ? placeOf(destination) : destination;
  const { uri, warehouse } = optionsOf(destination.catalog);
  return JSON.stringify([uri, warehouse, destination.namespace, destination.name]);
}

function placeOf(location: string | URL): string {
  const address = parseAddress(location);
  return address.store === 'file'
    ? withoutLinks(resolve(address.path)).replaceAll(sep, '/')
    : locationOf(location).replace(/\/$/, '');
}

/** The real path, as far as it exists. */
function withoutLinks(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return dirname(path) === path ? path : join(withoutLinks(dirname(path)), basename(path));
  }
}
