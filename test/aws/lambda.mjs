// A child process that imports one staged bundle, and invokes it with each event that its parent sends.
const realNow = Date.now;
let skew = 0;
Date.now = () => realNow() + skew;

const began = performance.now();
const { handler } = await import(process.argv[2]);
const importMs = performance.now() - began;

process.on('message', async ({ event, timeoutSeconds, skewMs }) => {
  skew = skewMs;
  const deadline = Date.now() + timeoutSeconds * 1000;
  const context = {
    functionName: process.env.AWS_ACCESS_KEY_ID,
    getRemainingTimeInMillis: () => deadline - Date.now(),
  };
  const start = performance.now();
  const result = await handler(event, context);
  process.send({ result, runMs: performance.now() - start });
});
process.send({ importMs });
