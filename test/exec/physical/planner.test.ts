import { describe, expect, it } from 'vitest';
import { inPlanOrder, inputsOfNode } from '../../../src/exec/physical/plan.js';
import { PhysicalPlanner } from '../../../src/exec/physical/planner.js';
import { col, count, desc, fromRows, range } from '../../../src/index.js';
import { optimizedPlan, table } from '../../plan/tables.js';
import { tuned } from '../../support/settings.js';

const sales = table('sales', { shop: 'int32', price: 'int32' }, { rows: 1e6 });
const shops = table('shops', { id: 'int32', city: 'string' }, { rows: 10 });
const on = { shop: 'id' };

async function physical(pipeline) {
  const planner = new PhysicalPlanner(true);
  return { root: planner.plan(await optimizedPlan(pipeline)), nodes: planner.nodes };
}

const withOp = ({ nodes }, op: string) => nodes.filter((node) => node.op === op);
const scanOf = (plan, label: string) => withOp(plan, 'scan').find((scan) => scan.label === label);

describe('a physical plan', () => {
  it('has a node for each phase of a join and of an aggregate', async () => {
    const plan = await physical(sales.join(shops, { on }).groupBy('city').agg({ n: count() }));
    expect(
      inPlanOrder(plan)
        .map(({ op }) => op)
        .filter((op) => op !== 'project'),
    ).toEqual([
      ...['scan', 'scan', 'join build', 'join probe'],
      ...['partial aggregate', 'repartition', 'final aggregate'],
    ]);
  });

  it('is plain data, in which each node has an id of its own and follows its inputs', async () => {
    const plan = await physical(sales.join(shops, { on }).union(sales.join(shops, { on })).sort('price').limit(3));
    expect(JSON.parse(JSON.stringify(plan))).toEqual(plan);
    const seen = new Set();
    for (const node of plan.nodes) {
      expect(seen).not.toContain(node.id);
      for (const input of inputsOfNode(node)) expect(seen).toContain(input.id);
      seen.add(node.id);
    }
  });

  it('holds an input with several uses once, so it stays small when the paths through it double', async () => {
    let doubled = table('stream', { id: 'int32' });
    for (let level = 0; level < 30; level++) doubled = doubled.union(doubled).limit(3);
    const plan = await physical(doubled);
    expect(withOp(plan, 'scan')).toHaveLength(1);
    expect(JSON.stringify(plan).length).toBeLessThan(100_000);
  });
});

describe('a slot', () => {
  it("links a join's build to the scan of its probe side", async () => {
    const plan = await physical(sales.join(shops, { on }));
    const [{ dynamicFilters }] = withOp(plan, 'join build');
    expect(dynamicFilters).toMatchObject([{ keys: [{ name: 'id' }] }]);
    expect(scanOf(plan, 'sales').filters).toMatchObject([
      { op: 'mayJoin', slot: dynamicFilters[0].slot, args: [{ name: 'shop' }] },
    ]);
  });

  it.each(['left', 'anti', 'full'])(
    'is not made for the join type %s, whose probe side keeps rows without a match',
    async (type) => {
      const plan = await physical(sales.join(shops, { on, type }));
      expect(withOp(plan, 'join build')).toMatchObject([{ dynamicFilters: [] }]);
      expect(scanOf(plan, 'sales').filters).toEqual([]);
    },
  );

  it('links a sort with a limit to the column that its key comes from, but not through a computation', async () => {
    const renamed = await physical(sales.rename({ price: 'cost' }).sort(desc('cost')).limit(3));
    expect(scanOf(renamed, 'sales').sortBounds).toEqual([{ slot: withOp(renamed, 'sort')[0].id, column: 'price' }]);
    const computed = await physical(
      sales
        .select({ cost: col('price').neg() })
        .sort('cost')
        .limit(3),
    );
    expect(scanOf(computed, 'sales').sortBounds).toEqual([]);
  });

  it('shows in explain only once a run has filled it', async () => {
    const joined = range(0, 1000).join(fromRows([{ id: 7 }, { id: 5 }, { id: 6 }]), { on: 'id' });
    expect(await joined.explain()).not.toContain('mayJoin');
    const analysis = await joined.explain(tuned({ analyze: true }, { throughJson: true }));
    expect(analysis).toMatch(/filter: mayJoin\(.*filter: 3 rows/s);
  });
});
