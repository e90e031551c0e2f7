import { z } from "zod";

export const DOMAIN = /^(\*\.)?([a-z\d_-]+\.)+[a-z][a-z\d-]*$/;

export const browserSchema = z.strictObject({
  enabled: z
    .boolean()
    .default(false)
    .describe("Lets the agents try the app in headless Chromium. The image needs Chromium and Node 20 or later."),
  domains: z
    .array(z.string().trim().toLowerCase().regex(DOMAIN, "expected a domain such as docs.python.org or *.mozilla.org"))
    .default([])
    .describe("Sites whose pages the agents may read. An address can carry your code to them."),
});
