/** The sizes of the sketch of `approxQuantile`. */
export enum Histograms {
  /** With this many, no bucket of floats spans more than one power of two, whatever the values. */
  MostBuckets = 4096,
  /** A group keeps its values until they take more memory than its buckets could. */
  MostValues = 12288,
  /** Of the hash table that finds a bucket, which is at most a quarter full. */
  SlotBytes = 32768,
}
