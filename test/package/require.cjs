require('./job.cjs')(
  require('spillway'),
  require('spillway/ops'),
  require('apache-arrow'),
  require('spillway/cluster'),
);
