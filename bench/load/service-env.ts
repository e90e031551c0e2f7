/** The variables of a service on loopback, between these stand-ins, with `data` as its folder. */
export function serviceEnv(data: string, ...standIns: { env: object }[]): NodeJS.ProcessEnv {
  const { FIX_ME_BENCH_IMAGE, FIX_ME_SANDBOX } = process.env;
  return {
    ...Object.assign({}, process.env, ...standIns.map(({ env }) => env)),
    ...(FIX_ME_BENCH_IMAGE && { FIX_ME_IMAGES: `*=${FIX_ME_BENCH_IMAGE}` }),
    FIX_ME_SANDBOX: FIX_ME_SANDBOX || "bubblewrap",
    FIX_ME_DATA: data,
    HOST: "127.0.0.1",
    PORT: "0",
  };
}
