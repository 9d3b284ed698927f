/** Iceberg's transforms that no other function gives. No method calls them. */
export type PartitionFunction = 'bucket' | 'firstBytes' | 'periods';

/** What a call of one is given. */
export interface PartitionCallOptions {
  /** The number of buckets, of bytes, or of a timestamp's ticks in each period since 1970. */
  readonly width?: number;
}
