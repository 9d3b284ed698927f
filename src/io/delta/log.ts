// One version of a Delta table, apart from its data files, which `replay.ts` streams.
import { realpath } from 'node:fs/promises';
import { unescape as percentDecode } from 'node:querystring';
import { locate, quote } from '../../errors/spillway-error.js';
import {
  isAbsolutePath,
  isRemote,
  normalPath,
  type PathRules,
  type Relocation,
  resolvePath,
} from '../lakehouse/paths.js';
import { asCount, asText, type JsonObject } from '../lakehouse/shapes.js';
import type { TableStore } from '../lakehouse/table-store.js';
import { DELTA_LOG } from '../store/table-formats.js';
import { actionsIn } from './actions.js';
import { findSegment, type LogFile, type LogSegment } from './log-files.js';
import { type DeltaMetadata, parseMetadata } from './metadata.js';
import { type DeltaProtocol, readableProtocol } from './protocol.js';

/** Plain data, which may outlive the run that read it. */
export interface DeltaLog extends LogSegment {
  readonly root: string;
  readonly paths: PathRules;
  readonly protocol: DeltaProtocol;
  readonly metadata: DeltaMetadata;
  /** The newest `txn` action of each application. */
  readonly transactions: ReadonlyMap<string, JsonObject>;
  /** The newest `domainMetadata` action of each domain. */
  readonly domains: ReadonlyMap<string, JsonObject>;
  /** The files that hold the checkpoint's file actions, if it does not itself. */
  readonly sidecars: readonly LogFile[];
  /** At least as many as the commits have file actions. */
  readonly commitActions: number;
}

/** A path of the log, which is a URI, as a path from the root of its store. */
export function absolutePath(folder: string, uri: string): string {
  const path = percentDecode(uri);
  return isAbsolutePath(path) ? normalPath(path) : `${folder}/${path}`;
}

/** Where a file that the log names is read from. */
export function locationIn({ root, paths }: Pick<DeltaLog, 'root' | 'paths'>, uri: string, folder = root): string {
  const path = percentDecode(uri);
  return isAbsolutePath(path) ? resolvePath(path, paths) : `${folder}/${path}`;
}

/** A copy of a table has the same id in its metadata, so the place is part of this. */
export async function tableIdOf({ root, metadata }: DeltaLog): Promise<string> {
  return `${metadata.id} ${isRemote(root) ? root : await realpath(root)}`;
}

/** What a commit says of itself, if anything. */
export async function commitInfoOf(store: TableStore, commit: LogFile): Promise<JsonObject | undefined> {
  for await (const [info] of actionsIn(store, [commit], { kinds: ['commitInfo'] })) if (info) return info.body;
  return undefined;
}

/** The log at a version, by default the newest. Undefined if there is no table. */
export async function readLog(
  store: TableStore,
  root: string,
  { version, relocate }: { readonly version?: number | undefined; readonly relocate?: Relocation | undefined } = {},
): Promise<DeltaLog | undefined> {
  const segment = await findSegment(store, root, version);
  if (!segment) return undefined;
  const paths = { local: !isRemote(root), relocate, advice: 'To read it elsewhere, pass relocate: { from, to }.' };
  const newest = new Map<string, JsonObject>();
  const [transactions, domains] = [new Map<string, JsonObject>(), new Map<string, JsonObject>()];
  const sidecars: JsonObject[] = [];
  let commitActions = 0;
  const kinds = ['protocol', 'metaData', 'txn', 'domainMetadata', 'sidecar'];
  const files = [...segment.checkpoint, ...segment.commits];
  for await (const actions of actionsIn(store, files, { kinds, onOther: () => commitActions++ })) {
    for (const { kind, body } of actions) {
      if (kind === 'txn') transactions.set(String(body.appId), body);
      else if (kind === 'domainMetadata') domains.set(String(body.domain), body);
      else if (kind === 'sidecar') sidecars.push(body);
      else newest.set(kind, body);
    }
  }
  try {
    const protocol = readableProtocol(newest.get('protocol'));
    const sidecarOf = ({ path, sizeInBytes }: JsonObject): LogFile => ({
      location: locationIn({ root, paths }, asText(path, "A sidecar's path"), `${root}/${DELTA_LOG}/_sidecars`),
      size: asCount(sizeInBytes, "A sidecar's size"),
    });
    const metadata = parseMetadata(newest.get('metaData'), protocol);
    return {
      ...segment,
      root,
      paths,
      protocol,
      metadata,
      transactions,
      domains,
      sidecars: sidecars.map(sidecarOf),
      commitActions,
    };
  } catch (error) {
    throw locate(error, quote(root));
  }
}
