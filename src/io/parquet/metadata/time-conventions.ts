// What writers mean by their dates and times, going by the marks that they leave in a footer.

export type Properties = ReadonlyMap<string, Buffer | undefined>;

/** What a file's writer means by its dates and times. */
export interface TimeConventions {
  /**
   * Whether INT96 holds instants. They are read as microseconds, since warehouses end open ranges at 9999-12-31, which
   * nanoseconds cannot reach, and seldom keep finer digits. A value that does is an error, so the unit never changes
   * one.
   */
  readonly int96Instants: boolean;
  /** Which values are in the legacy calendar. */
  readonly legacy: { readonly dates?: boolean; readonly int64?: boolean; readonly int96?: boolean };
  /** The zone in which legacy timestamps were kept. Where a file names none, its writer would take the reader's. */
  readonly zone: string;
  /** Whether TIME stands for a duration, as it does for pandas' timedeltas in fastparquet. */
  readonly timesAreDurations?: boolean;
}

const SPARK = {
  schema: 'org.apache.spark.sql.parquet.row.metadata',
  version: 'org.apache.spark.version',
  legacyDateTime: 'org.apache.spark.legacyDateTime',
  legacyInt96: 'org.apache.spark.legacyINT96',
  timeZone: 'org.apache.spark.timeZone',
};

const HIVE = {
  timeZone: 'writer.time.zone',
  prolepticDates: 'writer.date.proleptic',
  legacyZones: 'writer.zone.conversion.legacy',
};

function ofSpark(properties: Properties): TimeConventions {
  const [major = Infinity, minor = 0] = properties.get(SPARK.version)?.toString().match(/\d+/g)?.map(Number) ?? [];
  const dateTime = major < 3 || properties.has(SPARK.legacyDateTime);
  const int96 = major < 3 || (major === 3 && minor < 1) || properties.has(SPARK.legacyInt96);
  const zone = properties.get(SPARK.timeZone)?.toString() ?? 'UTC';
  return { int96Instants: true, legacy: { dates: dateTime, int64: dateTime, int96 }, zone };
}

/** Every version converts a timestamp from its own zone to UTC, and numbers that day by the legacy calendar. */
function ofHive(properties: Properties): TimeConventions {
  const [zone, proleptic, legacyZones] = [HIVE.timeZone, HIVE.prolepticDates, HIVE.legacyZones].map((key) =>
    properties.get(key)?.toString(),
  );
  // Hive 3.1 names its zone and has Gregorian dates. Earlier versions name nothing, and later ones say which they have.
  const dates = proleptic === undefined ? zone === undefined : proleptic !== 'true';
  return { int96Instants: true, legacy: { dates, int96: true }, zone: (legacyZones === 'true' && zone) || 'UTC' };
}

/** `root` is the name of the schema's first element. */
export function conventionsOf(properties: Properties, createdBy: string, root: string | undefined): TimeConventions {
  if (Object.values(SPARK).some((key) => properties.has(key))) return ofSpark(properties);
  const hasHiveSchema = root === 'hive_schema';
  const byTrino = createdBy.startsWith('parquet-mr-trino');
  const byHive = properties.has(HIVE.timeZone) || (hasHiveSchema && createdBy.startsWith('parquet-mr'));
  if (byHive && !byTrino) return ofHive(properties);
  const timesAreDurations = createdBy.startsWith('fastparquet');
  return { int96Instants: byTrino || hasHiveSchema, legacy: {}, zone: 'UTC', timesAreDurations };
}
