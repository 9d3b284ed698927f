// An output is a write that has not started: what to encode, and where its bytes go.

import { invalidPlan } from '../../errors/messages.js';
import type { IcebergTable } from '../../io/iceberg/catalog/options.js';
import type { TableWriteSettings } from '../../io/lakehouse/write/options.js';
import type { ParquetFormat } from '../../io/parquet/write/options.js';
import { locationOf } from '../../io/store/address.js';
import { type Destination, extensionOf, isLocation, writeTo } from '../../io/store/open/destination.js';
import { openFolder } from '../../io/store/open/open-folder.js';
import { UPLOAD_OPTIONS, type Uploader, type UploadOptions } from '../../io/store/s3/upload/uploader.js';
import type { SinkControl } from '../../io/store/sinks/sink.js';
import type { FolderLayout } from '../../io/write/folder-layout.js';
import { checkFolderOptions, FOLDER_OPTIONS, type FolderOptions } from '../../io/write/folder-layout.js';
import { type FileStart, type FolderOutput, writeFolder } from '../../io/write/folder-write.js';
import type { OutputEncoding, Plan } from '../execute.js';
import type { WrittenFile } from '../metrics/stats.js';
import type { CheckedOptions, RunOptions } from '../run/options.js';
import type { FileFormat } from './encode-file.js';
import { encodeFile } from './encode-file.js';
import { encodeFolder } from './encode-folder.js';
import { checkEncoding, type EncodeOptions, type OutputFormat } from './formats.js';

/** Where and how files are put, besides the options of their format. `Name` is the name of a column. */
export type DestinationOptions<Name extends string = string> = FolderOptions<Name> & UploadOptions;

/** What every writer takes, besides the options of its format. `Name` is the name of a column. */
export type OutputOptions<Name extends string = string> = DestinationOptions<Name> & RunOptions;

/** What an output is written with. */
export interface OutputContext extends SinkControl {
  readonly uploader: Uploader;
  /** Those of the run. */
  readonly options: CheckedOptions;
  /** The items of an encoding. The run starts no sooner than they are asked for. */
  itemsOf<Item>(encoding: OutputEncoding<Item>): AsyncIterable<Item>;
  /** Called once all is written but has not replaced anything. If it rejects, the write is undone. */
  whenReady?(): Promise<void>;
}

export interface PlannedOutput {
  readonly plans: readonly Plan[];
  readonly destination: Destination | IcebergTable;
  readonly isFolder?: boolean;
  /** What its files' names end in. */
  readonly extension: string;
  readonly options: UploadOptions | undefined;
  /** Set for a folder or a table, to which several processes can write together. */
  readonly request?: FolderWriteRequest | TableWriteRequest;
  write(context: OutputContext): Promise<WrittenFile[]>;
}

/** A write to a folder, with its options checked. */
export interface FolderWriteRequest {
  readonly plan: Plan;
  readonly destination: string | URL;
  readonly options: UploadOptions & Pick<FolderOptions, 'tableLog'>;
  readonly format: FileFormat;
  readonly layout: FolderLayout;
}

/** A write to a table, with its options checked. */
export interface TableWriteRequest {
  readonly plan: Plan;
  readonly destination: string | URL | IcebergTable;
  readonly options: UploadOptions;
  readonly settings: TableWriteSettings;
  readonly parquet: ParquetFormat;
}

/** Checks the options of a format, of its destination and of a run. */
export function planOutput<Format extends OutputFormat>(
  name: Format,
  plan: Plan,
  destination: Destination,
  options?: EncodeOptions[Format] & OutputOptions,
): { readonly output: PlannedOutput; readonly checked: CheckedOptions } {
  const others = [...UPLOAD_OPTIONS, ...FOLDER_OPTIONS];
  const { format, checked } = checkEncoding(name, options, others, extensionOf(destination));
  const { extension } = format;
  const layout = checkFolderOptions(options, isLocation(destination) && String(destination).endsWith('/'));
  if (!layout) return { output: fileOutput(encodeFile(plan, format), destination, extension, options), checked };
  if (!isLocation(destination))
    throw invalidPlan('partitionBy and maxFileSize write a folder, so they need a path or an s3:// URL.');

  const write = async ({ uploader, itemsOf, whenReady, signal, fail }: OutputContext): Promise<WrittenFile[]> => {
    const sizes: FileSize[] = [];
    const folder = await openFolder(destination, uploader, signal, options?.tableLog);
    const items: FolderOutput = (checkAhead) => itemsOf(sizing(encodeFolder(plan, format, layout, checkAhead), sizes));
    const paths = await writeFolder(folder, layout, extension, items, { signal, fail }, whenReady);
    const root = locationOf(destination).replace(/\/$/, '');
    return paths.map((path, position) => ({ path: `${root}/${path}`, ...sizes[position + 1]! }));
  };
  const request = { plan, destination, options: options ?? {}, format, layout };
  return { output: { plans: [plan], destination, isFolder: true, extension, options, request, write }, checked };
}

/** An output of one file, or to a writable. */
export function fileOutput(
  encoding: OutputEncoding<Uint8Array>,
  destination: Destination,
  extension: string,
  options: UploadOptions | undefined,
): PlannedOutput {
  async function write({ uploader, itemsOf, whenReady, signal, fail }: OutputContext): Promise<WrittenFile[]> {
    const sizes: FileSize[] = [];
    await writeTo(destination, itemsOf(sizing(encoding, sizes)), uploader, fail, signal, whenReady);
    return isLocation(destination) ? [{ path: locationOf(destination), ...sizes[0]! }] : [];
  }
  return { plans: encoding.plans, destination, extension, options, write };
}

interface FileSize {
  bytes: number;
  rows: number;
}

/** The same encoding, which fills `sizes` with what comes before any `FileStart`, and then with what follows each. */
function sizing<Item extends FileStart | Uint8Array>(
  { plans, encode }: OutputEncoding<Item>,
  sizes: FileSize[],
): OutputEncoding<Item> {
  return {
    plans,
    async *encode(run, chains, count) {
      // A run that has given no item may start again.
      sizes[0] = { bytes: 0, rows: 0 };
      const countRows = (rows: number): void => {
        sizes.at(-1)!.rows += rows;
        count(rows);
      };
      for await (const item of encode(run, chains, countRows)) {
        if (item instanceof Uint8Array) sizes.at(-1)!.bytes += item.length;
        else sizes.push({ bytes: 0, rows: 0 });
        yield item;
      }
    },
  };
}
