import { RecordBatchReader } from 'apache-arrow';
import { expect, it } from 'vitest';
import { toArrowSchema } from '../../../src/io/arrow/export.js';
import { encodeSchema } from '../../../src/io/ipc/encode-metadata.js';
import { frame } from '../../../src/io/ipc/framing.js';
import { parseType } from '../../../src/types/type-names.js';
import { TYPE_NAMES } from '../../support/typed-values.js';

const described = ({ name, nullable, metadata, type }) => ({
  name,
  nullable,
  metadata,
  type: { ...type, text: String(type), timezone: type.timezone ?? null, children: type.children?.map(described) ?? [] },
});

it("encodes a schema that apache-arrow reads as the one that a result's batches have", () => {
  const item = { type: parseType('integer'), nullable: false };
  const list = { kind: 'list', item };
  const types = [
    ...[...TYPE_NAMES, 'null', 'variant'].map((name) => parseType(name)),
    { kind: 'map', key: parseType('string'), value: { type: list, nullable: true } },
    { kind: 'struct', fields: [{ name: '', ...item, id: 7 }] },
    { kind: 'struct', fields: [] },
  ];
  const schema = types.map((type, index) => ({ name: 'größe'.repeat(index), type, nullable: index % 2 === 0 }));

  const read = RecordBatchReader.from(frame(encodeSchema(schema))).open().schema;

  expect(read.fields.map(described)).toEqual(toArrowSchema(schema).fields.map(described));
});
