import { GetObjectCommand, S3Client, type S3ClientConfig } from '@aws-sdk/client-s3';
import pLimit from 'p-limit';

interface Objects {
  readonly s3: S3ClientConfig;
  readonly bucket: string;
  readonly keys: readonly string[];
}

const CONCURRENCY = 32;

/** Downloads objects with the SDK alone, drops their bytes, and gives how many there were. It lists nothing. */
export async function download({ s3, bucket, keys }: Objects): Promise<number> {
  const client = new S3Client(s3);
  let bytes = 0;
  await pLimit(CONCURRENCY).map(keys, async (Key) => {
    const { Body } = await client.send(new GetObjectCommand({ Bucket: bucket, Key }));
    for await (const chunk of Body as AsyncIterable<Uint8Array>) bytes += chunk.length;
  });
  client.destroy();
  return bytes;
}
