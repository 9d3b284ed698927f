/** Text that a service writes beside the data that it exports. Read by itself, it is data like any other. */
export interface Sidecar {
  readonly what: string;
  readonly name: RegExp;
  readonly start: RegExp;
}

const SIDECARS: readonly Sidecar[] = [
  {
    what: 'a Redshift manifest, which lists the files of an export',
    name: /manifest(?:\.json)?$/i,
    start: /^\s*\{\s*"entries"\s*:\s*\[\s*(?:\{\s*"url"|\])/,
  },
  {
    what: "an Athena manifest, which lists the files of a query's result",
    name: /[\da-f]{12}-manifest\.csv$/,
    start: /^s3:\/\//,
  },
  {
    what: 'the manifest of an S3 inventory, which lists its files',
    name: /manifest\.json$/,
    start: /^\s*\{\s*"sourceBucket"\s*:.*"destinationBucket"/s,
  },
  {
    what: 'a note on the data beside it',
    name: /(?:^|[\\/])(?:readme|licen[cs]e|notice|changelog)(?:\.(?:md|txt|rst))?$/i,
    start: /\S/,
  },
  { what: "the checksum of an S3 inventory's manifest", name: /manifest\.checksum$/, start: /^[\da-f]{32}\s*$/ },
  {
    what: 'the manifest of a DynamoDB export, which lists its files',
    name: /manifest-(?:files|summary)\.json$/,
    start: /^\s*\{.*"(?:exportArn|dataFileS3Key)"/s,
  },
  {
    what: 'the checksum of another file',
    name: /\.(?:md5|sha1|sha256|sha512)(?:sum)?$/i,
    start: /^[\da-f]{32,128}(?:\s*$| [ *])|^[\w+/]{22}==\s*$/i,
  },
];

export function sidecarOf(name: string, start: string): Sidecar | undefined {
  return SIDECARS.find((sidecar) => sidecar.name.test(name) && sidecar.start.test(start));
}

export function isNamedAsSidecar(name: string): boolean {
  return SIDECARS.some((sidecar) => sidecar.name.test(name));
}
