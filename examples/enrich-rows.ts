import { scanCsv } from 'spillway';

/** Adds to each order its customer's country, which a web service knows, with up to 16 requests under way. */
export function addCountries(orders: string, destination: string, service: string) {
  return scanCsv<{ customer: string }>(orders)
    .deriveRows(
      async ({ customer }, { signal }) => {
        const response = await fetch(`${service}/customers?id=${encodeURIComponent(customer)}`, { signal });
        const body = await response.text();
        if (response.status === 404) return { country: null };
        if (!response.ok) throw new Error(`The lookup of ${customer} failed with status ${response.status}.`);
        return { country: JSON.parse(body).country as string };
      },
      // Only `customer` becomes a JavaScript value. The other columns pass by, and the rows keep their order.
      { columns: ['customer'], concurrency: 16, schema: { country: 'string' } },
    )
    .writeCsv(destination);
}
