import { type Fault, LoopbackS3, type S3Request } from '../../../examples/support/loopback-s3.js';
import { numberedFile } from '../../support/numbered-files.js';

export const GROUPS = 4;
export const FILE_ROWS = 80_000;
export const LOCATION = 's3://test/numbers/';

const file = numberedFile({ groups: GROUPS, groupRows: FILE_ROWS / GROUPS, pageRows: 2000 });
export const FILE_BYTES = file.length;

export const isFooter = ({ range }: S3Request): boolean => range!.endsWith(`-${file.length - 1}`);
export const isLaterFile = ({ operation, key }: S3Request): boolean => operation === 'GET' && !key.endsWith('/000');

/** A server with copies of one file. */
export async function startBucket(files: number): Promise<LoopbackS3> {
  const s3 = await LoopbackS3.start();
  for (let index = 0; index < files; index++) s3.put('test', `numbers/${String(index).padStart(3, '0')}`, file);
  return s3;
}

/** Leaves the chosen requests hanging in mid-body. Resolves once one is. */
export function stall(s3: LoopbackS3, chosen: (request: S3Request) => boolean = isLaterFile): Promise<void> {
  return new Promise((resolve) => {
    s3.fault = (request): Fault | undefined => {
      if (!chosen(request)) return undefined;
      resolve();
      return { type: 'stall', afterBytes: 10 };
    };
  });
}

/** Refuses the chosen request, but only once other requests for later files are hanging. */
export function refuseAmongStalls(s3: LoopbackS3, chosen: (request: S3Request) => boolean, spared = isFooter): void {
  let stalled = false;
  s3.fault = (request) => {
    if (!isLaterFile(request)) return undefined;
    // A 500 is tried again.
    if (request.key.endsWith('/001') && chosen(request)) return { type: 'status', status: stalled ? 403 : 500 };
    if (spared(request)) return undefined;
    stalled = true;
    return { type: 'stall', afterBytes: 10 };
  };
}
