// Opens an Iceberg table: through its catalog, or by its metadata file or its folder.
import { isAbsolute, resolve } from 'node:path';
import { locate, quote, SpillwayError } from '../../errors/spillway-error.js';
import { isRemote, normalPath, type PathRules, type Relocation, tableLocation } from '../lakehouse/paths.js';
import type { TableStore } from '../lakehouse/table-store.js';
import { describeAddress } from '../store/address.js';
import type { CatalogClient, LoadedTable } from './catalog/client.js';
import { IcebergTable, optionsOf } from './catalog/options.js';
import { IcebergMetadata } from './metadata.js';
import { loadMetadata } from './metadata-file.js';

/** Plain data, which may outlive the run that read it. */
export interface OpenIcebergTable {
  readonly label: string;
  readonly metadata: IcebergMetadata;
  readonly paths: PathRules;
  /** Whether the caller has named a metadata file, and so one version. */
  readonly isPinned?: boolean;
  readonly vended?: LoadedTable['storage'];
}

export function inTable<Result>(label: string, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw locate(error, quote(label));
  }
}

async function catalogClient(store: TableStore, table: IcebergTable): Promise<CatalogClient> {
  const { CatalogClient } = await import('./catalog/client.js');
  const { signal, counters } = store.context;
  return new CatalogClient(table, { signal, counters, s3: store.access.s3, settings: store.access.read });
}

/** A catalog is remote, so its tables may be on disk only inside a warehouse that the caller has named. */
export function fromCatalog(table: IcebergTable, loaded: LoadedTable, relocate?: Relocation): OpenIcebergTable {
  const warehouse = normalPath(optionsOf(table.catalog).warehouse ?? '');
  const local = isAbsolute(warehouse) ? warehouse : false;
  const advice = 'If its files are on this machine, give their folder as the warehouse of icebergCatalog().';
  const metadata = inTable(table.label, () => new IcebergMetadata(loaded.metadata));
  return { label: table.label, metadata, paths: { local, relocate, advice }, vended: loaded.storage };
}

export async function openIcebergTable(
  store: TableStore,
  table: string | URL | IcebergTable,
  relocate: Relocation | undefined,
): Promise<OpenIcebergTable> {
  if (table instanceof IcebergTable) {
    const loaded = await (await catalogClient(store, table)).load();
    if (loaded) return fromCatalog(table, loaded, relocate);
    throw new SpillwayError('NOT_FOUND', `The catalog has no table ${quote(table.label)}.`);
  }
  const location = tableLocation(table);
  const [file, json] = await loadMetadata(store, location);
  const metadata = inTable(file.name, () => new IcebergMetadata(json));
  const folder = /^(.*?)[\\/]?metadata[\\/][^\\/]*$/.exec(file.name)?.[1] || '.';
  const [from, to] = [describeAddress(metadata.location), folder].map(quote);
  const home = normalPath(metadata.location);
  const isRelocated = relocate && `${home}/`.startsWith(normalPath(relocate.from));
  const hasMoved = !isRelocated && home !== (isRemote(folder) ? folder : resolve(folder));
  const advice = hasMoved
    ? `If the table has been moved or copied, pass relocate: { from: ${from}, to: ${to} }.`
    : undefined;
  return {
    label: file.name,
    isPinned: file.name === location,
    metadata,
    paths: { local: !file.remote, relocate, advice },
  };
}
