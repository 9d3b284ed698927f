import { expect, it } from 'vitest';
import { col, count } from '../../../src/pipeline/expression/functions.js';
import { desc } from '../../../src/pipeline/expression/ordering.js';
import { parseSchema } from '../../../src/types/type-names.js';
import { bindSteps, explain, steps } from '../plans.js';
import { optimize } from '../tables.js';

it('shows the steps as a tree, with what each scan reads', async () => {
  const plan = await bindSteps([
    steps.filter(col('day').gte('2026-01-01')),
    steps.aggregate(['region'], { revenue: col('price').mul(col('qty')).sum(), orders: count() }),
    steps.sort([desc('revenue', { nulls: 'first' }), 'region']),
    steps.limit(10, { offset: 5 }),
  ]);
  expect(explain(optimize(plan), 'text').split('\n')).toEqual([
    'Limit 10 offset 5',
    '└─ Sort revenue DESC NULLS FIRST, region',
    '   │ top: 15',
    '   └─ Aggregate by region',
    '      │ sum(price * qty) AS revenue',
    '      │ count(*) AS orders',
    '      └─ Scan "sales"',
    '           columns: region, price, qty',
    "           filter: day >= DATE '2026-01-01'",
  ]);
});

it('draws a flowchart from the scan down', async () => {
  const plan = await bindSteps([steps.filter(col('qty').gt(5)), steps.select(['day']), steps.limit(3, undefined)]);
  expect(explain(optimize(plan), 'mermaid').split('\n')).toEqual([
    'flowchart TD',
    '  step1["Scan #34;sales#34;<br/>columns#58; day<br/>filter#58; qty #62; 5<br/>limit#58; 3"]',
    '  step2["Limit 3"]',
    '  step1 --> step2',
  ]);
});

it('keeps names and values as text', async () => {
  const name = 'a"]\n<b>`%%{x}%%`\u001b[2J';
  const plan = await bindSteps([steps.filter(col(name).eq(name))], parseSchema({ [name]: 'string', null: 'bool' }));
  const text = explain(optimize(plan), 'text').split('\n');
  expect(text).toHaveLength(3);
  expect(text[1]).toBe(`  columns: ${JSON.stringify(name)}, "null"`);
  expect(text.join('')).not.toMatch(/\p{Cc}/u);
  expect(explain(optimize(plan), 'mermaid').replaceAll('<br/>', ' ')).toMatch(
    /^flowchart TD\n {2}step1\["[^"<>`%\n\]]+"]$/,
  );
});
