import type { JournalEvent } from "../../core/journal/events.js";
import { dataOf } from "../../core/journal/events.js";
import type { Documents, PageText } from "../../core/ports/documents.js";
import type { Variables } from "../../core/variables.js";
import { PAGE_SECONDS, pageReader } from "./page.js";
import { readPdf } from "./pdf.js";
import { HOST_NETWORK } from "./public-network.js";
import { readUpstream } from "./upstream.js";

const NOT_RECORDED: PageText = { kind: "unread", reason: "This run is a replay, and its recording lacks the page." };

/** With a recording, pages come from it alone. */
export function hostDocuments(recording?: JournalEvent[], env: Variables = {}): Documents {
  if (!recording) return { readPdf, readPage: pageReader(HOST_NETWORK, PAGE_SECONDS, readUpstream(env)) };
  return {
    readPdf,
    readPage: async ({ path }) =>
      dataOf(
        recording.filter((event) => event.path === path),
        "web-page",
      )[0] ?? NOT_RECORDED,
  };
}
