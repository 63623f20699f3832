// Dollars in us-east-1, with no free tier.
export const PRICES = {
  readUnit: 0.125e-6,
  writeUnit: 0.625e-6,
  bucketGet: 0.4e-6,
  bucketPut: 5e-6,
  queueRequest: 0.4e-6,
  /** A standard parameter is free, but KMS decrypts it. */
  parameterRead: 3e-6,
  invocation: 0.2e-6,
  gbSecond: { zip: 0.0000133334, image: 0.0000166667 },
  /** Beyond the first 512 MB. */
  diskGbSecond: 0.0000000309,
  logGb: 0.5,
  alarmMetric: 0.1,
  metric: 0.3,
  dashboard: 3,
  secret: 0.4,
  /** For a month. The table's includes point-in-time recovery. */
  storedGb: { images: 0.1, table: 0.45, bucket: 0.023, logs: 0.03 },
};
