import { assumeColumns } from '../../plan/binder/columns/assumed-columns.js';
import type { SequentialReader } from './format.js';
import type { Table } from './table.js';
import { TableSchema } from './table-schema.js';

/** The reader of a table that has no files, whatever its format. Its columns are the declared ones. */
export function emptyReader(table: Table): SequentialReader {
  const { schema = [], onlyDeclared, fileColumn, rowIndexColumn } = table.options;
  const { fields } = new TableSchema(
    table,
    schema.filter(({ name }) => name !== fileColumn && name !== rowIndexColumn),
  );
  return {
    table,
    // Files might have had other columns too, and a step that names one should give an empty result all the same.
    schema: onlyDeclared ? fields : assumeColumns(fields, table.context.demand),
    basis: { files: [] },
    sample: undefined,
    fraction: 1,
    async *read() {},
  };
}
