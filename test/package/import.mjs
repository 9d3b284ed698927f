import * as arrow from 'apache-arrow';
import * as spillway from 'spillway';
import * as cluster from 'spillway/cluster';
import * as ops from 'spillway/ops';
import job from './job.cjs';

job(spillway, ops, arrow, cluster);
