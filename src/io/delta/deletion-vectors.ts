// Where a Delta table keeps a file's deletion vector: in the log itself, or in a file that the log names.
import { quote } from '../../errors/spillway-error.js';
import { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { formatUuid } from '../../plan/literals/scalars.js';
import { decodeVector, FRAME_BYTES, readVector } from '../lakehouse/deletion-vector.js';
import { asCount, asObject, asText, damaged, unsupportedFeature } from '../lakehouse/shapes.js';
import type { TableStore } from '../lakehouse/table-store.js';
import { type DeltaLog, locationIn } from './log.js';

const Z85 = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#';
/** The characters of a UUID in Z85. Whatever comes before them is a folder. */
const UUID_LENGTH = 20;

/** Five characters stand for four bytes. */
function decodeZ85(text: string): Buffer {
  const bytes = Buffer.alloc(4 * Math.ceil(text.length / 5));
  for (let group = 0; 4 * group < bytes.length; group++) {
    const digits = Array.from({ length: 5 }, (_, at) => Z85.indexOf(text[5 * group + at] ?? ' '));
    const word = digits.reduce((sum, digit) => Z85.length * sum + digit, 0);
    if (digits.includes(-1) || word >= 2 ** 32) throw damaged('The deletion vector is not valid Z85');
    bytes.writeUInt32BE(word, 4 * group);
  }
  return bytes;
}

function relativePath(text: string): string {
  if (text.length < UUID_LENGTH) throw damaged("The name of the deletion vector's file is too short");
  const name = `deletion_vector_${formatUuid(decodeZ85(text.slice(-UUID_LENGTH)).toString('hex'))}.bin`;
  return text.length > UUID_LENGTH ? `${text.slice(0, -UUID_LENGTH)}/${name}` : name;
}

/** A bit for each row that a file action's `deletionVector` deletes. */
export async function deletedRows(
  store: TableStore,
  log: DeltaLog,
  descriptor: unknown,
  rows: number,
): Promise<Address> {
  const { account } = store.context;
  const { storageType, pathOrInlineDv, offset, sizeInBytes, cardinality } = asObject(descriptor, 'The deletion vector');
  const [kind, text] = [asText(storageType, 'Its storage type'), asText(pathOrInlineDv, 'Its path')];
  const [size, deleted] = [asCount(sizeInBytes, 'Its size'), asCount(cardinality, 'Its cardinality')];
  if (kind === 'i') {
    using arena = new Arena(account);
    const bytes = decodeZ85(text).subarray(0, size);
    return await decodeVector(account, { address: arena.copyOf(bytes), length: bytes.length }, deleted, rows);
  }
  if (kind !== 'u' && kind !== 'p') throw unsupportedFeature(`deletion vectors of the storage type ${quote(kind)}`);
  const location = kind === 'p' ? locationIn(log, text) : `${log.root}/${relativePath(text)}`;
  const vector = { offset: asCount(offset ?? 0, 'Its offset'), length: size + FRAME_BYTES, deleted };
  return readVector(account, await store.lookUp(location), vector, rows);
}
