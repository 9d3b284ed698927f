import { col, count, desc, lit, when } from 'spillway';
import type { Query } from './tables.js';

export const revenue = col('l_extendedprice').mul(lit(1).sub(col('l_discount')));
export const REVENUE = 'l_extendedprice * (1 - l_discount)';

export const FIRST_HALF: readonly Query[] = [
  {
    pipeline: ({ lineitem }) =>
      lineitem
        .filter((c) => c.l_shipdate.lte('1998-09-02'))
        .groupBy('l_returnflag', 'l_linestatus')
        .agg((c) => ({
          sum_qty: c.l_quantity.sum(),
          sum_base_price: c.l_extendedprice.sum(),
          sum_disc_price: revenue.sum(),
          sum_charge: revenue.mul(c.l_tax.add(1)).sum(),
          avg_qty: c.l_quantity.avg(),
          avg_price: c.l_extendedprice.avg(),
          avg_disc: c.l_discount.avg(),
          count_order: count(),
        }))
        .sort('l_returnflag', 'l_linestatus'),
    sql: () => `
      SELECT l_returnflag, l_linestatus, sum(l_quantity) AS sum_qty, sum(l_extendedprice) AS sum_base_price,
        sum(${REVENUE}) AS sum_disc_price, sum(${REVENUE} * (1 + l_tax)) AS sum_charge, avg(l_quantity) AS avg_qty,
        avg(l_extendedprice) AS avg_price, avg(l_discount) AS avg_disc, count(*) AS count_order
      FROM lineitem WHERE l_shipdate <= DATE '1998-09-02' GROUP BY ALL ORDER BY l_returnflag, l_linestatus`,
  },
  {
    pipeline({ part, supplier, partsupp, nation, region }) {
      const offers = partsupp
        .join(supplier, { on: { ps_suppkey: 's_suppkey' } })
        .join(nation, { on: { s_nationkey: 'n_nationkey' } })
        .join(region, { on: { n_regionkey: 'r_regionkey' } })
        .filter((c) => c.r_name.eq('EUROPE'))
        .join(part, { on: { ps_partkey: 'p_partkey' } })
        .filter((c) => c.p_size.eq(15).and(c.p_type.like('%BRASS')));
      const cheapest = offers.groupBy('p_partkey').agg((c) => ({ ps_supplycost: c.ps_supplycost.min() }));
      return offers
        .join(cheapest, { on: ['p_partkey', 'ps_supplycost'] })
        .select('s_acctbal', 's_name', 'n_name', 'p_partkey', 'p_mfgr', 's_address', 's_phone', 's_comment')
        .sort(desc('s_acctbal'), 'n_name', 's_name', 'p_partkey')
        .limit(100);
    },
    sql: () => `
      SELECT s_acctbal, s_name, n_name, p_partkey, p_mfgr, s_address, s_phone, s_comment
      FROM part, supplier, partsupp, nation, region
      WHERE p_partkey = ps_partkey AND s_suppkey = ps_suppkey AND p_size = 15 AND p_type LIKE '%BRASS'
        AND s_nationkey = n_nationkey AND n_regionkey = r_regionkey AND r_name = 'EUROPE'
        AND ps_supplycost = (
          SELECT min(ps_supplycost) FROM partsupp, supplier, nation, region
          WHERE p_partkey = ps_partkey AND s_suppkey = ps_suppkey AND s_nationkey = n_nationkey
            AND n_regionkey = r_regionkey AND r_name = 'EUROPE')
      ORDER BY s_acctbal DESC, n_name, s_name, p_partkey LIMIT 100`,
  },
  {
    pipeline: ({ customer, orders, lineitem }) =>
      customer
        .join(orders, { on: { c_custkey: 'o_custkey' } })
        .join(lineitem, { on: { o_orderkey: 'l_orderkey' } })
        .filter((c) =>
          c.c_mktsegment.eq('BUILDING').and(c.o_orderdate.lt('1995-03-15')).and(c.l_shipdate.gt('1995-03-15')),
        )
        .groupBy('l_orderkey', 'o_orderdate', 'o_shippriority')
        .agg({ revenue: revenue.sum() })
        .sort(desc('revenue'), 'o_orderdate')
        .limit(10),
    sql: () => `
      SELECT l_orderkey, sum(${REVENUE}) AS revenue, o_orderdate, o_shippriority FROM customer, orders, lineitem
      WHERE c_mktsegment = 'BUILDING' AND c_custkey = o_custkey AND l_orderkey = o_orderkey
        AND o_orderdate < DATE '1995-03-15' AND l_shipdate > DATE '1995-03-15'
      GROUP BY ALL ORDER BY revenue DESC, o_orderdate LIMIT 10`,
  },
  {
    pipeline: ({ orders, lineitem }) =>
      orders
        .filter((c) => c.o_orderdate.gte('1993-07-01').and(c.o_orderdate.lt('1993-10-01')))
        .join(
          lineitem.filter((c) => c.l_commitdate.lt(c.l_receiptdate)),
          { on: { o_orderkey: 'l_orderkey' }, type: 'semi' },
        )
        .groupBy('o_orderpriority')
        .agg({ order_count: count() })
        .sort('o_orderpriority'),
    sql: () => `
      SELECT o_orderpriority, count(*) AS order_count FROM orders
      WHERE o_orderdate >= DATE '1993-07-01' AND o_orderdate < DATE '1993-10-01'
        AND EXISTS (SELECT * FROM lineitem WHERE l_orderkey = o_orderkey AND l_commitdate < l_receiptdate)
      GROUP BY ALL ORDER BY o_orderpriority`,
  },
  {
    pipeline: ({ customer, orders, lineitem, supplier, nation, region }) =>
      customer
        .join(orders, { on: { c_custkey: 'o_custkey' } })
        .join(lineitem, { on: { o_orderkey: 'l_orderkey' } })
        .join(supplier, { on: { l_suppkey: 's_suppkey', c_nationkey: 's_nationkey' } })
        .join(nation, { on: { s_nationkey: 'n_nationkey' } })
        .join(region, { on: { n_regionkey: 'r_regionkey' } })
        .filter((c) => c.r_name.eq('ASIA').and(c.o_orderdate.gte('1994-01-01')).and(c.o_orderdate.lt('1995-01-01')))
        .groupBy('n_name')
        .agg({ revenue: revenue.sum() })
        .sort(desc('revenue')),
    sql: () => `
      SELECT n_name, sum(${REVENUE}) AS revenue FROM customer, orders, lineitem, supplier, nation, region
      WHERE c_custkey = o_custkey AND l_orderkey = o_orderkey AND l_suppkey = s_suppkey AND c_nationkey = s_nationkey
        AND s_nationkey = n_nationkey AND n_regionkey = r_regionkey AND r_name = 'ASIA'
        AND o_orderdate >= DATE '1994-01-01' AND o_orderdate < DATE '1995-01-01'
      GROUP BY ALL ORDER BY revenue DESC`,
  },
  {
    pipeline: ({ lineitem }) =>
      lineitem
        .filter((c) => c.l_shipdate.gte('1994-01-01').and(c.l_shipdate.lt('1995-01-01')))
        .filter((c) => c.l_discount.between(0.05, 0.07).and(c.l_quantity.lt(24)))
        .agg((c) => ({ revenue: c.l_extendedprice.mul(c.l_discount).sum() })),
    sql: () => `
      SELECT sum(l_extendedprice * l_discount) AS revenue FROM lineitem
      WHERE l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1995-01-01'
        AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24`,
  },
  {
    pipeline: ({ supplier, lineitem, orders, customer, nation }) =>
      supplier
        .join(lineitem, { on: { s_suppkey: 'l_suppkey' } })
        .join(orders, { on: { l_orderkey: 'o_orderkey' } })
        .join(customer, { on: { o_custkey: 'c_custkey' } })
        .join(
          nation.select((c) => ({ s_nationkey: c.n_nationkey, supp_nation: c.n_name })),
          { on: 's_nationkey' },
        )
        .join(
          nation.select((c) => ({ c_nationkey: c.n_nationkey, cust_nation: c.n_name })),
          { on: 'c_nationkey' },
        )
        .filter((c) =>
          c.supp_nation
            .eq('FRANCE')
            .and(c.cust_nation.eq('GERMANY'))
            .or(c.supp_nation.eq('GERMANY').and(c.cust_nation.eq('FRANCE'))),
        )
        .filter((c) => c.l_shipdate.between('1995-01-01', '1996-12-31'))
        .derive((c) => ({ l_year: c.l_shipdate.year() }))
        .groupBy('supp_nation', 'cust_nation', 'l_year')
        .agg({ revenue: revenue.sum() })
        .sort('supp_nation', 'cust_nation', 'l_year'),
    sql: () => `
      SELECT n1.n_name AS supp_nation, n2.n_name AS cust_nation, year(l_shipdate) AS l_year, sum(${REVENUE}) AS revenue
      FROM supplier, lineitem, orders, customer, nation n1, nation n2
      WHERE s_suppkey = l_suppkey AND o_orderkey = l_orderkey AND c_custkey = o_custkey
        AND s_nationkey = n1.n_nationkey AND c_nationkey = n2.n_nationkey
        AND ((n1.n_name = 'FRANCE' AND n2.n_name = 'GERMANY') OR (n1.n_name = 'GERMANY' AND n2.n_name = 'FRANCE'))
        AND l_shipdate BETWEEN DATE '1995-01-01' AND DATE '1996-12-31'
      GROUP BY ALL ORDER BY supp_nation, cust_nation, l_year`,
  },
  {
    pipeline: ({ part, supplier, lineitem, orders, customer, nation, region }) =>
      part
        .join(lineitem, { on: { p_partkey: 'l_partkey' } })
        .join(supplier, { on: { l_suppkey: 's_suppkey' } })
        .join(orders, { on: { l_orderkey: 'o_orderkey' } })
        .join(customer, { on: { o_custkey: 'c_custkey' } })
        .join(nation, { on: { c_nationkey: 'n_nationkey' } })
        .join(
          nation.select((c) => ({ s_nationkey: c.n_nationkey, nation: c.n_name })),
          { on: 's_nationkey' },
        )
        .join(region, { on: { n_regionkey: 'r_regionkey' } })
        .filter((c) => c.r_name.eq('AMERICA').and(c.o_orderdate.between('1995-01-01', '1996-12-31')))
        .filter((c) => c.p_type.eq('ECONOMY ANODIZED STEEL'))
        .derive((c) => ({ o_year: c.o_orderdate.year() }))
        .groupBy('o_year')
        .agg((c) => ({ mkt_share: when(c.nation.eq('BRAZIL'), revenue).otherwise(0).sum().div(revenue.sum()) }))
        .sort('o_year'),
    sql: () => `
      SELECT year(o_orderdate) AS o_year, sum(CASE WHEN n2.n_name = 'BRAZIL' THEN ${REVENUE} ELSE 0 END) / sum(${REVENUE}) AS mkt_share
      FROM part, supplier, lineitem, orders, customer, nation n1, nation n2, region
      WHERE p_partkey = l_partkey AND s_suppkey = l_suppkey AND l_orderkey = o_orderkey AND o_custkey = c_custkey
        AND c_nationkey = n1.n_nationkey AND n1.n_regionkey = r_regionkey AND r_name = 'AMERICA' AND s_nationkey = n2.n_nationkey
        AND o_orderdate BETWEEN DATE '1995-01-01' AND DATE '1996-12-31' AND p_type = 'ECONOMY ANODIZED STEEL'
      GROUP BY ALL ORDER BY o_year`,
  },
  {
    pipeline: ({ part, supplier, lineitem, partsupp, orders, nation }) =>
      part
        .join(lineitem, { on: { p_partkey: 'l_partkey' } })
        .join(supplier, { on: { l_suppkey: 's_suppkey' } })
        .join(partsupp, { on: { l_suppkey: 'ps_suppkey', l_partkey: 'ps_partkey' } })
        .join(orders, { on: { l_orderkey: 'o_orderkey' } })
        .join(nation, { on: { s_nationkey: 'n_nationkey' } })
        .filter((c) => c.p_name.like('%green%'))
        .derive((c) => ({ nation: c.n_name, o_year: c.o_orderdate.year() }))
        .groupBy('nation', 'o_year')
        .agg((c) => ({ sum_profit: revenue.sub(c.ps_supplycost.mul(c.l_quantity)).sum() }))
        .sort('nation', desc('o_year')),
    sql: () => `
      SELECT n_name AS nation, year(o_orderdate) AS o_year, sum(${REVENUE} - ps_supplycost * l_quantity) AS sum_profit
      FROM part, supplier, lineitem, partsupp, orders, nation
      WHERE s_suppkey = l_suppkey AND ps_suppkey = l_suppkey AND ps_partkey = l_partkey AND p_partkey = l_partkey
        AND o_orderkey = l_orderkey AND s_nationkey = n_nationkey AND p_name LIKE '%green%'
      GROUP BY ALL ORDER BY nation, o_year DESC`,
  },
  {
    pipeline: ({ customer, orders, lineitem, nation }) =>
      customer
        .join(orders, { on: { c_custkey: 'o_custkey' } })
        .join(lineitem, { on: { o_orderkey: 'l_orderkey' } })
        .join(nation, { on: { c_nationkey: 'n_nationkey' } })
        .filter((c) => c.o_orderdate.gte('1993-10-01').and(c.o_orderdate.lt('1994-01-01')).and(c.l_returnflag.eq('R')))
        .groupBy('c_custkey', 'c_name', 'c_acctbal', 'c_phone', 'n_name', 'c_address', 'c_comment')
        .agg({ revenue: revenue.sum() })
        .sort(desc('revenue'))
        .limit(20),
    sql: () => `
      SELECT c_custkey, c_name, sum(${REVENUE}) AS revenue, c_acctbal, n_name, c_address, c_phone, c_comment
      FROM customer, orders, lineitem, nation
      WHERE c_custkey = o_custkey AND l_orderkey = o_orderkey AND o_orderdate >= DATE '1993-10-01'
        AND o_orderdate < DATE '1994-01-01' AND l_returnflag = 'R' AND c_nationkey = n_nationkey
      GROUP BY ALL ORDER BY revenue DESC LIMIT 20`,
  },
  {
    pipeline({ partsupp, supplier, nation }, { stockShare }) {
      const values = partsupp
        .join(supplier, { on: { ps_suppkey: 's_suppkey' } })
        .join(nation, { on: { s_nationkey: 'n_nationkey' } })
        .filter((c) => c.n_name.eq('GERMANY'))
        .groupBy('ps_partkey')
        .agg((c) => ({ value: c.ps_supplycost.mul(c.ps_availqty).sum() }));
      return values
        .join(
          values.agg((c) => ({ least: c.value.sum().mul(stockShare) })),
          { where: (part, all) => part.value.gt(all.least) },
        )
        .select('ps_partkey', 'value')
        .sort(desc('value'), 'ps_partkey');
    },
    sql: ({ stockShare }) => `
      SELECT ps_partkey, sum(ps_supplycost * ps_availqty) AS value FROM partsupp, supplier, nation
      WHERE ps_suppkey = s_suppkey AND s_nationkey = n_nationkey AND n_name = 'GERMANY'
      GROUP BY ps_partkey HAVING sum(ps_supplycost * ps_availqty) > (
        SELECT sum(ps_supplycost * ps_availqty) * ${stockShare} FROM partsupp, supplier, nation
        WHERE ps_suppkey = s_suppkey AND s_nationkey = n_nationkey AND n_name = 'GERMANY')
      ORDER BY value DESC, ps_partkey`,
  },
];
