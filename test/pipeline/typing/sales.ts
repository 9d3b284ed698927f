import { type Pipeline, scanParquet } from '../../../src/index.js';

export const sales = scanParquet('sales.parquet', {
  schema: {
    id: 'int64!',
    day: 'date',
    region: 'string',
    price: 'decimal(12,2)!',
    qty: 'int32!',
    weight: 'float64',
    paid: 'bool!',
  },
});

/** A value of the pipeline's row type. These files are compiled and never run. */
export declare function rowOf<Row>(pipeline: Pipeline<Row>): Row;
