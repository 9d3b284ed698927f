import { sqlList } from '../sql.js';
import { type Sizes, SUPPLIERS_PER_PART } from './relations.js';
import * as vocabulary from './vocabulary.js';

const NATION_COUNT = Object.keys(vocabulary.NATIONS).length;

const pick = (stream: string, choices: readonly string[]) => `pick(id, '${stream}', ${sqlList(choices)})`;
const ids = (count: number) => `range(1, ${count + 1}) AS ids(id)`;

const region = () => `
  SELECT
    (id - 1)::INTEGER AS r_regionkey,
    ${sqlList(vocabulary.REGIONS)}[id] AS r_name,
    remark(id, 'region', 31, 115) AS r_comment
  FROM ${ids(vocabulary.REGIONS.length)}`;

const nation = () => `
  SELECT
    (id - 1)::INTEGER AS n_nationkey,
    ${sqlList(Object.keys(vocabulary.NATIONS))}[id] AS n_name,
    [${Object.values(vocabulary.NATIONS)}][id]::INTEGER AS n_regionkey,
    remark(id, 'nation', 31, 114) AS n_comment
  FROM ${ids(NATION_COUNT)}`;

/** One supplier in 2,000 has the complaints that Q16 looks for, and as many are recommended. */
const supplier = ({ suppliers }: Sizes) => `
  SELECT
    id AS s_suppkey,
    numbered('Supplier', id) AS s_name,
    address(id, 'supplier address') AS s_address,
    uniform(id, 'supplier nation', 0, ${NATION_COUNT - 1})::INTEGER AS s_nationkey,
    phone(id, 'supplier phone', s_nationkey) AS s_phone,
    money(uniform(id, 'supplier balance', -99999, 999999)) AS s_acctbal,
    CASE uniform(id, 'reputation', 1, 2000)
      WHEN 1 THEN 'Customer ' || remark(id, 'supplier', 6, 81) || 'Complaints'
      WHEN 2 THEN 'Customer ' || remark(id, 'supplier', 6, 81) || 'Recommends'
      ELSE remark(id, 'supplier', 25, 100)
    END AS s_comment
  FROM ${ids(suppliers)}`;

const customer = ({ customers }: Sizes) => `
  SELECT
    id AS c_custkey,
    numbered('Customer', id) AS c_name,
    address(id, 'customer address') AS c_address,
    uniform(id, 'customer nation', 0, ${NATION_COUNT - 1})::INTEGER AS c_nationkey,
    phone(id, 'customer phone', c_nationkey) AS c_phone,
    money(uniform(id, 'customer balance', -99999, 999999)) AS c_acctbal,
    ${pick('segment', vocabulary.SEGMENTS)} AS c_mktsegment,
    remark(id, 'customer', 29, 116) AS c_comment
  FROM ${ids(customers)}`;

const part = ({ parts }: Sizes) => `
  SELECT
    id AS p_partkey,
    concat_ws(' ', ${[1, 2, 3, 4, 5].map((place) => pick(`color ${place}`, vocabulary.COLORS))}) AS p_name,
    'Manufacturer#' || uniform(id, 'manufacturer', 1, 5) AS p_mfgr,
    'Brand#' || uniform(id, 'manufacturer', 1, 5) || uniform(id, 'brand', 1, 5) AS p_brand,
    concat_ws(' ',
      ${pick('grade', vocabulary.GRADES)},
      ${pick('finish', vocabulary.FINISHES)},
      ${pick('metal', vocabulary.METALS)}) AS p_type,
    uniform(id, 'size', 1, 50)::INTEGER AS p_size,
    concat_ws(' ',
      ${pick('container size', vocabulary.CONTAINER_SIZES)},
      ${pick('container kind', vocabulary.CONTAINER_KINDS)}) AS p_container,
    money(retail_cents(id)) AS p_retailprice,
    remark(id, 'part', 5, 22) AS p_comment
  FROM ${ids(parts)}`;

const partsupp = ({ parts }: Sizes) => `
  SELECT
    (id - 1) // ${SUPPLIERS_PER_PART} + 1 AS ps_partkey,
    supplier_of(ps_partkey, (id - 1) % ${SUPPLIERS_PER_PART}) AS ps_suppkey,
    uniform(id, 'available', 1, 9999)::INTEGER AS ps_availqty,
    money(uniform(id, 'supply cost', 100, 100000)) AS ps_supplycost,
    remark(id, 'supply', 49, 198) AS ps_comment
  FROM ${ids(parts * SUPPLIERS_PER_PART)}`;

/** Customers whose key is a multiple of three never order, which Q13 and Q22 rest on. */
const orders = ({ customers, clerks }: Sizes) => `
  SELECT
    order_key(id) AS o_orderkey,
    uniform(id, 'buyer', 0, ${customers - Math.floor(customers / 3) - 1}) * 3 // 2 + 1 AS o_custkey,
    status AS o_orderstatus,
    money(total_cents) AS o_totalprice,
    order_date(id) AS o_orderdate,
    ${pick('priority', vocabulary.PRIORITIES)} AS o_orderpriority,
    numbered('Clerk', uniform(id, 'clerk', 1, ${clerks})) AS o_clerk,
    0 AS o_shippriority,
    remark(id, 'order', 19, 78) AS o_comment
  FROM (
    SELECT
      ordinal,
      CASE WHEN min(status) = max(status) THEN min(status) ELSE 'P' END,
      sum(price_cents * (100 - discount_percent) // 100 * (100 + tax_percent) // 100)
    FROM lines
    GROUP BY ordinal
  ) AS totals(id, status, total_cents)
  ORDER BY id`;

const lineitem = () => `
  SELECT
    order_key(ordinal) AS l_orderkey,
    part AS l_partkey,
    supplier_of(part, uniform(id, 'supplier', 0, ${SUPPLIERS_PER_PART - 1})) AS l_suppkey,
    line_number::INTEGER AS l_linenumber,
    money(quantity * 100) AS l_quantity,
    money(price_cents) AS l_extendedprice,
    money(discount_percent) AS l_discount,
    money(tax_percent) AS l_tax,
    CASE WHEN receipt_date > snapshot_day() THEN 'N' ELSE ${pick('returned', ['A', 'R'])} END AS l_returnflag,
    status AS l_linestatus,
    ship_date AS l_shipdate,
    order_date(ordinal) + uniform(id, 'commit date', 30, 90)::INTEGER AS l_commitdate,
    receipt_date AS l_receiptdate,
    ${pick('instruction', vocabulary.INSTRUCTIONS)} AS l_shipinstruct,
    ${pick('ship mode', vocabulary.SHIP_MODES)} AS l_shipmode,
    remark(id, 'line', 10, 43) AS l_comment
  FROM lines`;

const lineitemWithDoubles = () => `
  SELECT * REPLACE (
    l_quantity::DOUBLE AS l_quantity,
    l_extendedprice::DOUBLE AS l_extendedprice,
    l_discount::DOUBLE AS l_discount,
    l_tax::DOUBLE AS l_tax)
  FROM (${lineitem()})`;

/** The query that makes each table. Money is `DECIMAL(15, 2)`, except in `lineitem-doubles`. */
export const TABLES = {
  region,
  nation,
  supplier,
  customer,
  part,
  partsupp,
  orders,
  lineitem,
  'lineitem-doubles': lineitemWithDoubles,
} satisfies Record<string, (sizes: Sizes) => string>;

export type TableName = keyof typeof TABLES;
