import pLimit from 'p-limit';
import type { S3Address } from '../../address.js';
import type { StagedFile, Staging } from '../../folder.js';
import { asFolder } from '../listing.js';
import type { OpenUpload } from './multipart-upload.js';
import { MultipartUpload } from './multipart-upload.js';
import { S3Sink } from './s3-sink.js';
import type { Uploader } from './uploader.js';

/** So many uploads are aborted at once. */
const CONCURRENCY = 16;

/** Files wait as multipart uploads that lack only their completion, so publishing one copies nothing. */
export function s3Staging({ bucket, key }: S3Address, uploader: Uploader, signal: AbortSignal): Staging {
  const addressOf = (path: string): S3Address => ({ bucket, key: asFolder(key) + path });
  const uploadOf = ({ path, ticket }: StagedFile): MultipartUpload =>
    new MultipartUpload(uploader.connect(signal), addressOf(path), ticket as OpenUpload);
  return {
    async open(path, control) {
      const sink = new S3Sink(addressOf(path), uploader, control);
      return { write: sink.write.bind(sink), discard: sink.discard.bind(sink), finish: () => sink.leaveOpen() };
    },
    // A file without bytes has no part, and so no upload.
    publish: (file) =>
      file.ticket
        ? uploadOf(file).completeOnce()
        : new S3Sink(addressOf(file.path), uploader, { signal, fail() {} }).commit(),
    async abandon(files) {
      const abort = (file: StagedFile): Promise<void> => uploadOf(file).cleanUp(uploader.connectForCleanUp());
      await pLimit(CONCURRENCY).map(
        files.filter(({ ticket }) => ticket),
        abort,
      );
    },
    async remove() {},
  };
}
