// Each comment has words that the compiler's error for the next line must hold.
import { type Pipeline, rank, scanParquet } from 'spillway';

const sales = scanParquet('sales.parquet', { schema: { day: 'date', region: 'string', qty: 'int32' } });
declare function onlyQty(pipeline: Pipeline<{ qty: number | null }>): void;

// There is no column 'regoin'
sales.select('regoin');
// There is no column 'dya'
sales.derive(() => ({ place: rank().over({ orderBy: 'dya' }) }));
// There is no column 'qyt'
sales.rename({ qyt: 'quantity' });
// Property 'qty' is missing
onlyQty(sales.drop('qty'));
// Column 'qty' has many values in a group
sales.groupBy('region').agg((c) => ({ sold: c.qty }));
// An aggregate belongs in agg()
sales.derive((c) => ({ sold: c.qty.sum() }));
