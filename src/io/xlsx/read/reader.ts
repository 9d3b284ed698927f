import { SpillwayError } from '../../../errors/spillway-error.js';
import { KIB } from '../../../memory/sizes.js';
import type { SequentialReader, TableFormat } from '../../table/format.js';
import type { TableOptions } from '../../table/listing.js';
import type { XlsxReadOptions } from './options.js';

export const XLSX_FORMAT: TableFormat<TableOptions & XlsxReadOptions, SequentialReader> = {
  samplesData: true,
  tailLength: () => 64 * KIB,
  needsSeeking: () => true,
  open: () => Promise.reject(new SpillwayError('UNSUPPORTED', 'Worksheets cannot be read yet.')),
};
