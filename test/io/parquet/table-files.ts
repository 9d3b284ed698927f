import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as arrow from 'apache-arrow';
import {
  buildParquet,
  doubles,
  group,
  int32s,
  int64s,
  leaf,
  REQUIRED,
  strings,
  TEXT,
  TYPE,
} from '../../support/parquet-builder.js';

function describeColumn(label, values) {
  const [name, id] = label.split('#');
  const more = id ? { 9: Number(id) } : {};
  if (!Array.isArray(values)) {
    const fields = Object.entries(values).map(([field, inner]) => describeColumn(field, inner));
    const children = fields.map(({ element }) => element);
    return { element: group(name, REQUIRED, children, more), pages: fields.flatMap(({ pages }) => pages) };
  }
  const [type, encode, annotation] = {
    string: [TYPE.BYTE_ARRAY, strings, TEXT],
    bigint: [TYPE.INT64, int64s],
    number: Number.isInteger(values[0]) ? [TYPE.INT32, int32s] : [TYPE.DOUBLE, doubles],
  }[typeof values[0]];
  const page = { body: encode(...values), count: values.length };
  return { element: leaf(name, type, REQUIRED, { ...annotation, ...more }), pages: [page] };
}

/** A file of required columns, typed by their values. An object is a struct, and `name#7` has the field id 7. */
export function fileOf(columns, footer = {}, groups = 1) {
  const { element, pages } = describeColumn('schema', columns);
  const rowGroup = { rows: pages[0].count, chunks: pages.map((page) => ({ pages: [page] })) };
  return buildParquet({ schema: element.children, rowGroups: new Array(groups).fill(rowGroup), footer });
}

/** The footer's fields for some properties. */
export const withProperties = (properties) => ({
  5: Object.entries(properties).map(([key, value]) => ({ 1: key, 2: value })),
});

export const encodeArrowSchema = (...fields) =>
  Buffer.from(arrow.tableToIPC(new arrow.Table(new arrow.Schema(fields)))).toString('base64');

/** The footer's fields for an Arrow schema. */
export const hinting = (...fields) => withProperties({ 'ARROW:schema': encodeArrowSchema(...fields) });

/** Writes files, given by their paths as bytes or as columns, to a new folder in `parent`. */
export function writeTable(parent, files) {
  const folder = mkdtempSync(join(parent, 'table-'));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content instanceof Uint8Array ? content : fileOf(content));
  }
  return folder;
}
