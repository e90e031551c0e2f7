import type { Logger } from "pino";
import { messageOf } from "../../core/errors.js";
import type { Deliveries, InstalledRepository, MissedDelivery } from "../../core/ports/deliveries.js";
import type { GitHubRepository } from "../../core/run.js";
import type { Account } from "./account.js";
import { KEY_ADVICE } from "./app-credentials.js";
import { persist } from "./faults.js";
import { detailsOf, installationOn } from "./follow.js";
import type { AppAccess } from "./installation.js";
import { labellings } from "./labellings.js";
import { openProject } from "./project.js";

export function githubDeliveries(
  app: AppAccess,
  accountOf: (installation: number) => Account,
  { dataDir, log }: { dataDir: string; log: Logger },
): Deliveries {
  const { api } = app;
  // Nothing waits out a rate limit, since the next sweep asks again.
  const asApp = { patienceMs: 0, accessAdvice: KEY_ADVICE };
  const impatient = (installation: number): Account => ({ ...accountOf(installation), patienceMs: 0 });

  return {
    missed: (since) => persist(asApp, "list the App's deliveries", () => missed(app, since)),
    async redeliver(id) {
      // The named method wants a number, which would round the id.
      const route: string = "POST /app/hook/deliveries/{delivery_id}/attempts";
      await persist(asApp, "have a delivery sent again", () => api.request(route, { delivery_id: id }));
    },
    async repositories() {
      const installations = await persist(asApp, "list the App's installations", () =>
        api.paginate(api.rest.apps.listInstallations, { per_page: 100 }),
      );
      const found: InstalledRepository[] = [];
      for (const { id: installation } of installations.filter(({ suspended_at }) => !suspended_at)) {
        try {
          found.push(...(await repositoriesOf(impatient(installation))).map((each) => ({ ...each, installation })));
        } catch (error) {
          log.warn({ installation }, messageOf(error));
        }
      }
      return found;
    },
    repositoryAt: (name) =>
      persist(asApp, `find ${name}`, async () => {
        const installation = await installationOn(app, name);
        const details = installation === null ? null : await detailsOf(accountOf(installation), name);
        return details && installation !== null ? { id: details.id, name: details.full_name, installation } : null;
      }),
    labelled: ({ installation, name }, label, skip) =>
      labellings(openProject(impatient(installation), name, dataDir), label, skip, log),
  };
}

/** GitHub lists attempts newest first. Those of one event share a `guid`. */
async function missed({ api }: AppAccess, since: number): Promise<MissedDelivery[]> {
  const attempts = await api.paginate(api.rest.apps.listWebhookDeliveries, { per_page: 100 }, ({ data }, done) => {
    const recent = data.filter(({ delivered_at }) => Date.parse(delivered_at) >= since);
    if (recent.length < data.length) done();
    return recent;
  });
  const arrived = new Set(attempts.filter(({ status }) => status === "OK").map(({ guid }) => guid));
  const events = new Map<string, MissedDelivery>();
  for (const { guid, id, event } of attempts.reverse()) {
    if (!arrived.has(guid))
      events.set(guid, { id: String(id), event, attempts: (events.get(guid)?.attempts ?? 0) + 1 });
  }
  return [...events.values()];
}

async function repositoriesOf(account: Account): Promise<GitHubRepository[]> {
  const { api } = account;
  const repositories = await persist(account, "list an installation's repositories", () =>
    api.paginate(api.rest.apps.listReposAccessibleToInstallation, { per_page: 100 }),
  );
  return repositories
    .filter(({ archived, disabled, has_issues }) => has_issues !== false && !archived && !disabled)
    .map(({ id, full_name }) => ({ id, name: full_name }));
}
