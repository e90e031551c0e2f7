import { APP } from "../credentials.js";
import { found, ok, route } from "../http.js";
import type { Attempt } from "../webhooks.js";

/** Written by hand, since `JSON.stringify` has no way to give a number above 2^53. */
function attemptText({ id, guid, event, payload, redelivery, status, at }: Attempt): string {
  const failure = status === null ? "failed to connect to host" : `Invalid HTTP Response: ${status}`;
  const fields = {
    guid,
    event,
    action: "action" in payload ? payload.action : null,
    redelivery,
    status: status !== null && status < 300 ? "OK" : failure,
    status_code: status ?? 502,
    delivered_at: at,
    duration: 0.1,
    installation_id: APP.installation,
    repository_id: null,
  };
  return `{"id":${id},${JSON.stringify(fields).slice(1)}`;
}

export const deliveryRoutes = [
  route("GET /app/hook/deliveries", "app", ({ github, url }) => {
    const { attempts } = github.webhooks;
    const end = Number(url.searchParams.get("cursor")?.replace("v1_", "") ?? attempts.length);
    const start = Math.max(end - Math.min(Number(url.searchParams.get("per_page") ?? 30), 100), 0);
    const next = new URL(url);
    next.searchParams.set("cursor", `v1_${start}`);
    return {
      ...ok(Buffer.from(`[${attempts.slice(start, end).reverse().map(attemptText)}]`)),
      ...(start > 0 && { headers: { link: `<${next}>; rel="next"` } }),
    };
  }),

  route("POST /app/hook/deliveries/:id/attempts", "app", ({ github: { webhooks }, param }) => {
    const { event, payload, guid } = found(webhooks.attempts.find(({ id }) => id === param("id")));
    void webhooks.deliver(event, payload, guid);
    return { status: 202, body: {} };
  }),
];
