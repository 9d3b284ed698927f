import { type Pipeline, scanParquet } from 'spillway';

const money = 'decimal(15,2)';

/** The scans also read `lineitem` with its money as doubles. */
export function lineitemSchema<Money extends string>(money: Money) {
  return {
    l_orderkey: 'int64',
    l_partkey: 'int64',
    l_suppkey: 'int64',
    l_linenumber: 'int32',
    l_quantity: money,
    l_extendedprice: money,
    l_discount: money,
    l_tax: money,
    l_returnflag: 'string',
    l_linestatus: 'string',
    l_shipdate: 'date',
    l_commitdate: 'date',
    l_receiptdate: 'date',
    l_shipinstruct: 'string',
    l_shipmode: 'string',
    l_comment: 'string',
  } as const;
}

const SCHEMAS = {
  customer: {
    c_custkey: 'int64',
    c_name: 'string',
    c_address: 'string',
    c_nationkey: 'int32',
    c_phone: 'string',
    c_acctbal: money,
    c_mktsegment: 'string',
    c_comment: 'string',
  },
  lineitem: lineitemSchema(money),
  nation: { n_nationkey: 'int32', n_name: 'string', n_regionkey: 'int32' },
  orders: {
    o_orderkey: 'int64',
    o_custkey: 'int64',
    o_orderstatus: 'string',
    o_totalprice: money,
    o_orderdate: 'date',
    o_orderpriority: 'string',
    o_shippriority: 'int32',
    o_comment: 'string',
  },
  part: {
    p_partkey: 'int64',
    p_name: 'string',
    p_mfgr: 'string',
    p_brand: 'string',
    p_type: 'string',
    p_size: 'int32',
    p_container: 'string',
  },
  partsupp: { ps_partkey: 'int64', ps_suppkey: 'int64', ps_availqty: 'int32', ps_supplycost: money },
  region: { r_regionkey: 'int32', r_name: 'string' },
  supplier: {
    s_suppkey: 'int64',
    s_name: 'string',
    s_address: 'string',
    s_nationkey: 'int32',
    s_phone: 'string',
    s_acctbal: money,
    s_comment: 'string',
  },
} as const;

export type Table = keyof typeof SCHEMAS;
export type Paths = Readonly<Record<Table, string>>;

export const TABLE_NAMES = Object.keys(SCHEMAS) as Table[];

export function scanTables(paths: Paths) {
  return {
    customer: scanParquet(paths.customer, { schema: SCHEMAS.customer }),
    lineitem: scanParquet(paths.lineitem, { schema: SCHEMAS.lineitem }),
    nation: scanParquet(paths.nation, { schema: SCHEMAS.nation }),
    orders: scanParquet(paths.orders, { schema: SCHEMAS.orders }),
    part: scanParquet(paths.part, { schema: SCHEMAS.part }),
    partsupp: scanParquet(paths.partsupp, { schema: SCHEMAS.partsupp }),
    region: scanParquet(paths.region, { schema: SCHEMAS.region }),
    supplier: scanParquet(paths.supplier, { schema: SCHEMAS.supplier }),
  };
}

/** The two parameters that must follow the scale for their queries to select rows. */
export interface Parameters {
  readonly stockShare: number;
  readonly largeQuantity: number;
}

export function parametersAt(scale: number): Parameters {
  return { stockShare: Number((0.0001 / scale).toPrecision(3)), largeQuantity: scale < 1 ? 250 : 300 };
}

/** One of the TPC-H queries, for both engines. */
export interface Query {
  pipeline(
    tables: ReturnType<typeof scanTables>,
    parameters: Parameters,
  ): Pick<Pipeline<object>, 'toArray' | 'explain'>;
  sql(parameters: Parameters): string;
}
