import { col, count, desc, or, when } from 'spillway';
import { REVENUE, revenue } from './first-half.js';
import type { Query } from './tables.js';

const BASKETS = [
  { brand: 'Brand#12', containers: ['SM CASE', 'SM BOX', 'SM PACK', 'SM PKG'], quantity: 1, size: 5 },
  { brand: 'Brand#23', containers: ['MED BAG', 'MED BOX', 'MED PKG', 'MED PACK'], quantity: 10, size: 10 },
  { brand: 'Brand#34', containers: ['LG CASE', 'LG BOX', 'LG PACK', 'LG PKG'], quantity: 20, size: 15 },
];
const COUNTRY_CODES = ['13', '31', '23', '29', '30', '18', '17'];

const listOf = (values: readonly string[]): string => `(${values.map((value) => `'${value}'`).join(', ')})`;

export const SECOND_HALF: readonly Query[] = [
  {
    pipeline: ({ orders, lineitem }) =>
      orders
        .join(lineitem, { on: { o_orderkey: 'l_orderkey' } })
        .filter((c) =>
          c.l_shipmode
            .isIn(['MAIL', 'SHIP'])
            .and(c.l_commitdate.lt(c.l_receiptdate))
            .and(c.l_shipdate.lt(c.l_commitdate)),
        )
        .filter((c) => c.l_receiptdate.gte('1994-01-01').and(c.l_receiptdate.lt('1995-01-01')))
        .groupBy('l_shipmode')
        .agg((c) => {
          const urgent = c.o_orderpriority.isIn(['1-URGENT', '2-HIGH']);
          return { high_line_count: count().where(urgent), low_line_count: count().where(urgent.not()) };
        })
        .sort('l_shipmode'),
    sql: () => `
      SELECT l_shipmode, sum(CASE WHEN o_orderpriority IN ('1-URGENT', '2-HIGH') THEN 1 ELSE 0 END) AS high_line_count,
        sum(CASE WHEN o_orderpriority NOT IN ('1-URGENT', '2-HIGH') THEN 1 ELSE 0 END) AS low_line_count
      FROM orders, lineitem
      WHERE o_orderkey = l_orderkey AND l_shipmode IN ('MAIL', 'SHIP') AND l_commitdate < l_receiptdate
        AND l_shipdate < l_commitdate AND l_receiptdate >= DATE '1994-01-01' AND l_receiptdate < DATE '1995-01-01'
      GROUP BY ALL ORDER BY l_shipmode`,
  },
  {
    pipeline: ({ customer, orders }) =>
      customer
        .join(
          orders.filter((c) => c.o_comment.like('%special%requests%').not()),
          { on: { c_custkey: 'o_custkey' }, type: 'left' },
        )
        .groupBy('c_custkey')
        .agg((c) => ({ c_count: c.o_orderkey.count() }))
        .groupBy('c_count')
        .agg({ custdist: count() })
        .sort(desc('custdist'), desc('c_count')),
    sql: () => `
      SELECT c_count, count(*) AS custdist FROM (
        SELECT c_custkey, count(o_orderkey) AS c_count
        FROM customer LEFT JOIN orders ON c_custkey = o_custkey AND o_comment NOT LIKE '%special%requests%'
        GROUP BY c_custkey)
      GROUP BY ALL ORDER BY custdist DESC, c_count DESC`,
  },
  {
    pipeline: ({ lineitem, part }) =>
      lineitem
        .join(part, { on: { l_partkey: 'p_partkey' } })
        .filter((c) => c.l_shipdate.gte('1995-09-01').and(c.l_shipdate.lt('1995-10-01')))
        .agg((c) => ({
          promo_revenue: when(c.p_type.like('PROMO%'), revenue).otherwise(0).sum().mul(100).div(revenue.sum()),
        })),
    sql: () => `
      SELECT 100 * sum(CASE WHEN p_type LIKE 'PROMO%' THEN ${REVENUE} ELSE 0 END) / sum(${REVENUE}) AS promo_revenue
      FROM lineitem, part WHERE l_partkey = p_partkey AND l_shipdate >= DATE '1995-09-01' AND l_shipdate < DATE '1995-10-01'`,
  },
  {
    pipeline({ lineitem, supplier }) {
      const revenues = lineitem
        .filter((c) => c.l_shipdate.gte('1996-01-01').and(c.l_shipdate.lt('1996-04-01')))
        .groupBy('l_suppkey')
        .agg({ total_revenue: revenue.sum() });
      return supplier
        .join(revenues, { on: { s_suppkey: 'l_suppkey' } })
        .join(
          revenues.agg((c) => ({ total_revenue: c.total_revenue.max() })),
          { on: 'total_revenue' },
        )
        .select('s_suppkey', 's_name', 's_address', 's_phone', 'total_revenue')
        .sort('s_suppkey');
    },
    sql: () => `
      WITH revenues AS (
        SELECT l_suppkey, sum(${REVENUE}) AS total_revenue FROM lineitem
        WHERE l_shipdate >= DATE '1996-01-01' AND l_shipdate < DATE '1996-04-01' GROUP BY l_suppkey)
      SELECT s_suppkey, s_name, s_address, s_phone, total_revenue FROM supplier, revenues
      WHERE s_suppkey = l_suppkey AND total_revenue = (SELECT max(total_revenue) FROM revenues) ORDER BY s_suppkey`,
  },
  {
    pipeline({ partsupp, part, supplier }) {
      const complainedOf = supplier.filter((c) => c.s_comment.like('%Customer%Complaints%')).select('s_suppkey');
      return partsupp
        .join(part, { on: { ps_partkey: 'p_partkey' } })
        .filter((c) => c.p_brand.neq('Brand#45').and(c.p_type.like('MEDIUM POLISHED%').not()))
        .filter((c) => c.p_size.isIn([49, 14, 23, 45, 19, 3, 36, 9]).and(c.ps_suppkey.isIn(complainedOf).not()))
        .groupBy('p_brand', 'p_type', 'p_size')
        .agg((c) => ({ supplier_cnt: c.ps_suppkey.countDistinct() }))
        .sort(desc('supplier_cnt'), 'p_brand', 'p_type', 'p_size');
    },
    sql: () => `
      SELECT p_brand, p_type, p_size, count(DISTINCT ps_suppkey) AS supplier_cnt FROM partsupp, part
      WHERE p_partkey = ps_partkey AND p_brand <> 'Brand#45' AND p_type NOT LIKE 'MEDIUM POLISHED%'
        AND p_size IN (49, 14, 23, 45, 19, 3, 36, 9)
        AND ps_suppkey NOT IN (SELECT s_suppkey FROM supplier WHERE s_comment LIKE '%Customer%Complaints%')
      GROUP BY ALL ORDER BY supplier_cnt DESC, p_brand, p_type, p_size`,
  },
  {
    pipeline({ lineitem, part }) {
      const usual = lineitem.groupBy('l_partkey').agg((c) => ({ small: c.l_quantity.avg().mul(0.2) }));
      return lineitem
        .join(part, { on: { l_partkey: 'p_partkey' } })
        .filter((c) => c.p_brand.eq('Brand#23').and(c.p_container.eq('MED BOX')))
        .join(usual, { on: 'l_partkey', where: (line, part) => line.l_quantity.lt(part.small) })
        .agg((c) => ({ avg_yearly: c.l_extendedprice.sum().div(7) }));
    },
    sql: () => `
      SELECT sum(l_extendedprice) / 7.0 AS avg_yearly FROM lineitem, part
      WHERE p_partkey = l_partkey AND p_brand = 'Brand#23' AND p_container = 'MED BOX'
        AND l_quantity < (SELECT 0.2 * avg(l_quantity) FROM lineitem WHERE l_partkey = p_partkey)`,
  },
  {
    pipeline({ customer, orders, lineitem }, { largeQuantity }) {
      const large = lineitem
        .groupBy('l_orderkey')
        .agg((c) => ({ quantity: c.l_quantity.sum() }))
        .filter((c) => c.quantity.gt(largeQuantity))
        .select('l_orderkey');
      return customer
        .join(
          orders.filter((c) => c.o_orderkey.isIn(large)),
          { on: { c_custkey: 'o_custkey' } },
        )
        .join(lineitem, { on: { o_orderkey: 'l_orderkey' } })
        .groupBy('c_name', 'c_custkey', 'o_orderkey', 'o_orderdate', 'o_totalprice')
        .agg((c) => ({ quantity: c.l_quantity.sum() }))
        .sort(desc('o_totalprice'), 'o_orderdate')
        .limit(100);
    },
    sql: ({ largeQuantity }) => `
      SELECT c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice, sum(l_quantity) AS quantity FROM customer, orders, lineitem
      WHERE o_orderkey IN (SELECT l_orderkey FROM lineitem GROUP BY l_orderkey HAVING sum(l_quantity) > ${largeQuantity})
        AND c_custkey = o_custkey AND o_orderkey = l_orderkey
      GROUP BY ALL ORDER BY o_totalprice DESC, o_orderdate LIMIT 100`,
  },
  {
    pipeline: ({ lineitem, part }) =>
      lineitem
        .join(part, { on: { l_partkey: 'p_partkey' } })
        .filter((c) =>
          or(
            ...BASKETS.map(({ brand, containers, quantity, size }) =>
              c.p_brand
                .eq(brand)
                .and(c.p_container.isIn(containers))
                .and(c.l_quantity.between(quantity, quantity + 10))
                .and(c.p_size.between(1, size))
                .and(c.l_shipmode.isIn(['AIR', 'AIR REG']))
                .and(c.l_shipinstruct.eq('DELIVER IN PERSON')),
            ),
          ),
        )
        .agg({ revenue: revenue.sum() }),
    sql: () => `
      SELECT sum(${REVENUE}) AS revenue FROM lineitem, part WHERE ${BASKETS.map(
        ({ brand, containers, quantity, size }) => `(
          p_partkey = l_partkey AND p_brand = '${brand}' AND p_container IN ${listOf(containers)}
          AND l_quantity BETWEEN ${quantity} AND ${quantity + 10} AND p_size BETWEEN 1 AND ${size}
          AND l_shipmode IN ('AIR', 'AIR REG') AND l_shipinstruct = 'DELIVER IN PERSON')`,
      ).join(' OR ')}`,
  },
  {
    pipeline({ supplier, nation, partsupp, part, lineitem }) {
      const shipped = lineitem
        .filter((c) => c.l_shipdate.gte('1994-01-01').and(c.l_shipdate.lt('1995-01-01')))
        .groupBy('l_partkey', 'l_suppkey')
        .agg((c) => ({ half: c.l_quantity.sum().mul(0.5) }));
      const overstocked = partsupp
        .filter((c) => c.ps_partkey.isIn(part.filter(col('p_name').like('forest%')).select('p_partkey')))
        .join(shipped, {
          on: { ps_partkey: 'l_partkey', ps_suppkey: 'l_suppkey' },
          where: (stock, sold) => stock.ps_availqty.gt(sold.half),
        })
        .select('ps_suppkey');
      return supplier
        .join(nation, { on: { s_nationkey: 'n_nationkey' } })
        .filter((c) => c.s_suppkey.isIn(overstocked).and(c.n_name.eq('CANADA')))
        .select('s_name', 's_address')
        .sort('s_name');
    },
    sql: () => `
      SELECT s_name, s_address FROM supplier, nation
      WHERE s_suppkey IN (
          SELECT ps_suppkey FROM partsupp
          WHERE ps_partkey IN (SELECT p_partkey FROM part WHERE p_name LIKE 'forest%') AND ps_availqty > (
            SELECT 0.5 * sum(l_quantity) FROM lineitem
            WHERE l_partkey = ps_partkey AND l_suppkey = ps_suppkey AND l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1995-01-01'))
        AND s_nationkey = n_nationkey AND n_name = 'CANADA'
      ORDER BY s_name`,
  },
  {
    pipeline({ supplier, lineitem, orders, nation }) {
      const late = lineitem.filter((c) => c.l_receiptdate.gt(c.l_commitdate));
      return supplier
        .join(late, { on: { s_suppkey: 'l_suppkey' } })
        .join(orders, { on: { l_orderkey: 'o_orderkey' } })
        .join(nation, { on: { s_nationkey: 'n_nationkey' } })
        .filter((c) => c.o_orderstatus.eq('F').and(c.n_name.eq('SAUDI ARABIA')))
        .join(lineitem, { on: 'l_orderkey', type: 'semi', where: (own, other) => other.l_suppkey.neq(own.l_suppkey) })
        .join(late, { on: 'l_orderkey', type: 'anti', where: (own, other) => other.l_suppkey.neq(own.l_suppkey) })
        .groupBy('s_name')
        .agg({ numwait: count() })
        .sort(desc('numwait'), 's_name')
        .limit(100);
    },
    sql: () => `
      SELECT s_name, count(*) AS numwait FROM supplier, lineitem l1, orders, nation
      WHERE s_suppkey = l1.l_suppkey AND o_orderkey = l1.l_orderkey AND o_orderstatus = 'F' AND l1.l_receiptdate > l1.l_commitdate
        AND EXISTS (SELECT * FROM lineitem l2 WHERE l2.l_orderkey = l1.l_orderkey AND l2.l_suppkey <> l1.l_suppkey)
        AND NOT EXISTS (
          SELECT * FROM lineitem l3
          WHERE l3.l_orderkey = l1.l_orderkey AND l3.l_suppkey <> l1.l_suppkey AND l3.l_receiptdate > l3.l_commitdate)
        AND s_nationkey = n_nationkey AND n_name = 'SAUDI ARABIA'
      GROUP BY ALL ORDER BY numwait DESC, s_name LIMIT 100`,
  },
  {
    pipeline({ customer, orders }) {
      const chosen = customer
        .derive((c) => ({ cntrycode: c.c_phone.slice(0, 2) }))
        .filter((c) => c.cntrycode.isIn(COUNTRY_CODES));
      const usual = chosen.filter((c) => c.c_acctbal.gt(0)).agg((c) => ({ average: c.c_acctbal.avg() }));
      return chosen
        .join(usual, { where: (one, all) => one.c_acctbal.gt(all.average) })
        .join(orders, { on: { c_custkey: 'o_custkey' }, type: 'anti' })
        .groupBy('cntrycode')
        .agg((c) => ({ numcust: count(), totacctbal: c.c_acctbal.sum() }))
        .sort('cntrycode');
    },
    sql: () => `
      SELECT substring(c_phone, 1, 2) AS cntrycode, count(*) AS numcust, sum(c_acctbal) AS totacctbal FROM customer
      WHERE substring(c_phone, 1, 2) IN ${listOf(COUNTRY_CODES)}
        AND c_acctbal > (SELECT avg(c_acctbal) FROM customer WHERE c_acctbal > 0 AND substring(c_phone, 1, 2) IN ${listOf(COUNTRY_CODES)})
        AND NOT EXISTS (SELECT * FROM orders WHERE o_custkey = c_custkey)
      GROUP BY ALL ORDER BY cntrycode`,
  },
];
