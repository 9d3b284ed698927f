// Encrypts a plain Parquet file as the format's Encryption.md describes, for benchmarks and tests. It shares no code with
// the library. Numbers are the field ids of parquet.thrift.
import { createCipheriv, createHash } from 'node:crypto';
import { crc32 } from 'node:zlib';
import { readStruct, ThriftStruct, WIRE, writeStruct } from './thrift-tree.js';

export interface Encryption {
  /** Its key metadata is `footer`. */
  readonly footerKey: Buffer;
  /**
   * By the leaf's path, which is also the key's metadata. A leaf with `'plain'` is not encrypted, and one that is not
   * named has the footer's key.
   */
  readonly columnKeys?: Readonly<Record<string, Buffer | 'plain'>>;
  readonly ctr?: boolean;
  readonly plainFooter?: boolean;
  readonly aadPrefix?: string;
  /** Whether the file leaves its AAD prefix out, for the reader to supply. */
  readonly omitsPrefix?: boolean;
  /** Whether the levels of version 2 pages stay outside the module, as parquet-java writes them. */
  readonly plainLevels?: boolean;
}

const MODULE = {
  footer: 0,
  columnMetadata: 1,
  dataPage: 2,
  dictionaryPage: 3,
  dataHeader: 4,
  dictionaryHeader: 5,
  columnIndex: 6,
  offsetIndex: 7,
  bloomHeader: 8,
  bloomBitset: 9,
};
const DICTIONARY_PAGE = 2;

/** Makes a module. `ordinals` follow those of the chunk, if there is one. */
type Seal = (type: number, plaintext: Buffer, ...ordinals: number[]) => Buffer;

const u32 = (value: number): Buffer => Buffer.from(Uint32Array.of(value).buffer);

/** The same input gives the same file, so that a seeded test repeats. That would not be safe for real data. */
export function encryptParquet(plain: Buffer, encryption: Encryption): Buffer {
  const { footerKey, columnKeys = {}, ctr, plainFooter, aadPrefix = '', omitsPrefix } = encryption;
  const footerBytes = plain.subarray(-8 - plain.readUInt32LE(plain.length - 8), -8);
  const footer = readStruct(footerBytes, 0).struct;
  const fileId = createHash('sha256').update(footerBytes).digest().subarray(0, 8);
  const magic = Buffer.from(plainFooter ? 'PAR1' : 'PARE');
  const output = new Output();
  output.append(magic);
  let modules = 0;

  function sealer(key: Buffer, ...place: number[]): Seal {
    return (type, plaintext, ...ordinals) => {
      const nonce = Buffer.concat([fileId, u32(modules++)]);
      const bits = (8 * key.length) as 128 | 192 | 256;
      const framed = (...parts: Buffer[]): Buffer => {
        const body = Buffer.concat([nonce, ...parts]);
        return Buffer.concat([u32(body.length), body]);
      };
      if (ctr && (type === MODULE.dataPage || type === MODULE.dictionaryPage))
        return framed(createCipheriv(`aes-${bits}-ctr`, key, Buffer.from([...nonce, 0, 0, 0, 1])).update(plaintext));
      const suffix = Buffer.from(Int16Array.from([...place, ...ordinals]).buffer);
      const aad = Buffer.concat([Buffer.from(aadPrefix), fileId, Buffer.of(type), suffix]);
      const cipher = createCipheriv(`aes-${bits}-gcm`, key, nonce).setAAD(aad);
      return framed(cipher.update(plaintext), cipher.final(), cipher.getAuthTag());
    };
  }

  for (const [groupOrdinal, group] of footer.list<ThriftStruct>(4).entries()) {
    group.set(5, WIRE.i64, output.length).set(6, WIRE.i64, undefined).set(7, WIRE.i16, groupOrdinal);
    for (const [columnOrdinal, column] of group.list<ThriftStruct>(1).entries()) {
      const details = column.struct(3)!;
      const path = details.list<Buffer>(3).join('.');
      const own = columnKeys[path];
      const seal = own === 'plain' ? undefined : sealer(own ?? footerKey, groupOrdinal, columnOrdinal);
      const moved = copyPages(plain, details, output, seal, encryption);
      copyIndexes(plain, column, moved, output, seal ?? ((_, bytes) => bytes));
      if (!seal) continue;
      const named = new ThriftStruct();
      if (own) named.set(2, WIRE.binary, Buffer.from(path)).fields.set(1, details.fields.get(3)!);
      column.set(8, WIRE.struct, new ThriftStruct().set(own ? 2 : 1, WIRE.struct, named));
      if (!own && !plainFooter) continue;
      column.set(9, WIRE.binary, seal(MODULE.columnMetadata, writeStruct(details)));
      if (plainFooter) for (const statistics of [12, 13]) details.fields.delete(statistics);
      else column.fields.delete(3);
    }
  }

  const parameters = new ThriftStruct().set(2, WIRE.binary, fileId);
  if (omitsPrefix) parameters.fields.set(3, [WIRE.true]);
  else if (aadPrefix) parameters.set(1, WIRE.binary, Buffer.from(aadPrefix));
  const [holder, id] = plainFooter ? [footer, 8] : [new ThriftStruct(), 1];
  holder.set(id, WIRE.struct, new ThriftStruct().set(ctr ? 2 : 1, WIRE.struct, parameters));
  holder.set(id + 1, WIRE.binary, Buffer.from('footer'));
  const module = sealer(footerKey)(MODULE.footer, writeStruct(footer));
  const signature = [module.subarray(4, 16), module.subarray(-16)];
  const start = output.append(writeStruct(holder), ...(plainFooter ? signature : [module]));
  output.append(u32(output.length - start), magic);
  return Buffer.concat(output.parts);
}

class Output {
  readonly parts: Buffer[] = [];
  length = 0;

  /** Returns where the parts start. */
  append(...parts: Buffer[]): number {
    const start = this.length;
    this.parts.push(...parts);
    for (const part of parts) this.length += part.length;
    return start;
  }
}

/** Returns the new offset of each page, and of the chunk's end, by the old. */
function copyPages(
  plain: Buffer,
  details: ThriftStruct,
  output: Output,
  seal: Seal | undefined,
  { plainLevels }: Encryption,
): Map<number, number> {
  const first = details.int(11) || details.int(9)!;
  const last = first + details.int(7)!;
  const moved = new Map([[first, output.length]]);
  for (let at = first, page = 0; at < last; moved.set(at, output.length)) {
    const { struct: header, end } = readStruct(plain, at);
    const stored = plain.subarray(end, end + header.int(3)!);
    if (!seal) output.append(plain.subarray(at, end), stored);
    else {
      const [headerType, pageType, ...ordinal] =
        header.int(1) === DICTIONARY_PAGE
          ? [MODULE.dictionaryHeader, MODULE.dictionaryPage]
          : [MODULE.dataHeader, MODULE.dataPage, page++];
      const version2 = plainLevels ? header.struct(8) : undefined;
      const levels = version2 ? version2.int(5)! + version2.int(6)! : 0;
      const body = Buffer.concat([stored.subarray(0, levels), seal(pageType!, stored.subarray(levels), ...ordinal)]);
      header.set(3, WIRE.i32, body.length).set(4, WIRE.i32, header.fields.has(4) ? crc32(body) | 0 : undefined);
      output.append(seal(headerType!, writeStruct(header), ...ordinal), body);
    }
    at = end + stored.length;
  }
  details.set(7, WIRE.i64, output.length - moved.get(first)!);
  for (const offset of [9, 11]) details.set(offset, WIRE.i64, moved.get(details.int(offset) ?? 0));
  return moved;
}

function copyIndexes(
  plain: Buffer,
  column: ThriftStruct,
  moved: Map<number, number>,
  output: Output,
  seal: Seal,
): void {
  for (const [id, type] of [[4, MODULE.offsetIndex] as const, [6, MODULE.columnIndex] as const]) {
    if (!column.int(id)) continue;
    const index = readStruct(plain, column.int(id)!).struct;
    for (const page of type === MODULE.offsetIndex ? index.list<ThriftStruct>(1) : []) {
      const [start, end] = [moved.get(page.int(1)!)!, moved.get(page.int(1)! + page.int(2)!)!];
      page.set(1, WIRE.i64, start).set(2, WIRE.i32, end - start);
    }
    const module = seal(type, writeStruct(index));
    column.set(id, WIRE.i64, output.append(module)).set(id + 1, WIRE.i32, module.length);
  }
  const details = column.struct(3)!;
  const bloom = details.int(14);
  if (!bloom) return;
  const { struct: header, end } = readStruct(plain, bloom);
  const bitset = plain.subarray(end, end + header.int(1)!);
  const start = output.append(seal(MODULE.bloomHeader, plain.subarray(bloom, end)), seal(MODULE.bloomBitset, bitset));
  details.set(14, WIRE.i64, start).set(15, WIRE.i32, details.int(15) && output.length - start);
}
