/** The suppliers of each part. */
export const SUPPLIERS_PER_PART = 4;

const MOST_LINES_PER_ORDER = 7;

/** How many of each thing there are at one scale. */
export interface Sizes {
  readonly suppliers: number;
  readonly parts: number;
  readonly customers: number;
  readonly orders: number;
  readonly clerks: number;
}

/** TPC-H's sizes, with floors that keep the keys' relations sound at tiny scales. */
export function sizesAt(scale: number): Sizes {
  const scaled = (size: number, least = 1) => Math.max(least, Math.round(size * scale));
  return {
    suppliers: scaled(10_000, SUPPLIERS_PER_PART),
    parts: scaled(200_000),
    customers: scaled(150_000, 3),
    orders: scaled(1_500_000),
    clerks: scaled(1_000, 1_000),
  };
}

/** SQL for the facts that several tables must agree on. Orders and parts are counted from 1. */
export function relations({ suppliers, parts, orders }: Sizes): string {
  return `
    CREATE MACRO money(cents) AS (cents::DECIMAL(15, 0) * 0.01)::DECIMAL(15, 2);

    -- The day of the snapshot: later shipments are still open.
    CREATE MACRO snapshot_day() AS DATE '1995-06-17';

    -- Only 8 of every 32 keys are used.
    CREATE MACRO order_key(ordinal) AS ordinal // 8 * 32 + ordinal % 8;

    CREATE MACRO order_date(ordinal) AS DATE '1992-01-01' + uniform(ordinal, 'order date', 0, 2405)::INTEGER;

    CREATE MACRO retail_cents(part) AS 90000 + part // 10 % 20001 + 100 * (part % 1000);

    CREATE MACRO supplier_of(part, choice) AS
      (part + part // ${suppliers} + choice * ${Math.floor(suppliers / SUPPLIERS_PER_PART)}) % ${suppliers} + 1;

    -- Every order has the same number of slots for lines, and fills the first few.
    CREATE VIEW lines AS
    SELECT
      id,
      id // ${MOST_LINES_PER_ORDER} + 1 AS ordinal,
      id % ${MOST_LINES_PER_ORDER} + 1 AS line_number,
      uniform(id, 'part', 1, ${parts}) AS part,
      uniform(id, 'quantity', 1, 50) AS quantity,
      quantity * retail_cents(part) AS price_cents,
      uniform(id, 'discount', 0, 10) AS discount_percent,
      uniform(id, 'tax', 0, 8) AS tax_percent,
      order_date(ordinal) + uniform(id, 'ship date', 1, 121)::INTEGER AS ship_date,
      ship_date + uniform(id, 'receipt date', 1, 30)::INTEGER AS receipt_date,
      CASE WHEN ship_date > snapshot_day() THEN 'O' ELSE 'F' END AS status
    FROM range(${orders * MOST_LINES_PER_ORDER}) AS slots(id)
    WHERE line_number <= uniform(ordinal, 'lines', 1, ${MOST_LINES_PER_ORDER});
  `;
}
