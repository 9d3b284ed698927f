// Which of Delta Lake's table features a table uses, and whether a reader here honours them.
import { quote } from '../../errors/spillway-error.js';
import { asCount, asObject, asTexts, unsupportedFeature } from '../lakehouse/shapes.js';

/** From these versions on, a table lists its features by name. */
export const LISTS_FEATURES = { reader: 3, writer: 7 };

export const READER_FEATURES: readonly string[] = [
  'columnMapping',
  'deletionVectors',
  'timestampNtz',
  'typeWidening',
  'typeWidening-preview',
  'v2Checkpoint',
  'vacuumProtocolCheck',
  'variantShredding',
  'variantShredding-preview',
  'variantType',
  'variantType-preview',
];

export interface DeltaProtocol {
  readonly minReaderVersion: number;
  readonly minWriterVersion: number;
  readonly readerFeatures?: readonly string[] | undefined;
  readonly writerFeatures?: readonly string[] | undefined;
}

/** A `protocol` action of a table that may be read. */
export function readableProtocol(action: unknown): DeltaProtocol {
  const { minReaderVersion, minWriterVersion, readerFeatures, writerFeatures } = asObject(action, 'The protocol');
  const listed = (names: unknown): string[] | undefined => (names ? asTexts(names, 'The features') : undefined);
  const protocol = {
    minReaderVersion: asCount(minReaderVersion, 'minReaderVersion'),
    minWriterVersion: asCount(minWriterVersion, 'minWriterVersion'),
    readerFeatures: listed(readerFeatures),
    writerFeatures: listed(writerFeatures),
  };
  if (protocol.minReaderVersion > LISTS_FEATURES.reader)
    throw unsupportedFeature(`version ${protocol.minReaderVersion} of Delta Lake's reader protocol`);
  checkFeatures(protocol.readerFeatures ?? [], READER_FEATURES, 'read');
  return protocol;
}

export function checkFeatures(used: readonly string[], known: readonly string[], access: 'read' | 'write'): void {
  const others = used.filter((name) => !known.includes(name)).map(quote);
  if (others.length === 0) return;
  throw unsupportedFeature(`the Delta Lake feature${others.length > 1 ? 's' : ''} ${others.join(', ')}`, access);
}

export function mayMapColumns({ minReaderVersion, readerFeatures }: DeltaProtocol): boolean {
  return minReaderVersion === 2 || (readerFeatures?.includes('columnMapping') ?? false);
}
