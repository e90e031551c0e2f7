import { expect, test } from "vitest";
import { namedVersion, tagsNamedIn } from "../../../src/jobs/reproduce/named-version.js";
import { makeRepository } from "../../support/git.js";

const TAGS = [
  "v1.2.0",
  "v1.2.3",
  "v1.10.0",
  "v2.0.0-rc.1",
  "v2.0.0",
  "cart-3.1",
  "rel_4_0_1",
  "ui@5.0.0",
  "db@5.0.0",
  "nightly",
];

test.each([
  ["Seen in 1.2.3.", ["v1.2.3"]],
  ["### Version\r\n\r\n1.2", ["v1.2.0"]],
  ["cart==1.10.0 on Python 3.11.2", ["v1.10.0"]],
  ["2.0.0rc1", ["v2.0.0-rc.1"]],
  ["v3.1.0 and 4.0.1", ["cart-3.1", "rel_4_0_1"]],
  ["cart@1.2.7, tagged on a branch of its own", ["v1.2.3"]],
  ["With v1.2.3, total([2.0]) throws", ["v1.2.3"]],
  ["db 5.0.0", ["db@5.0.0"]],
  ["11.2.3, 1.3.0 and the nightly build", []],
])("%j names %j", (text, tags) => {
  expect(tagsNamedIn(text, TAGS)).toEqual(tags);
});

test("the newest version or commit that is named counts, and only from the base's own history", async () => {
  const made = makeRepository({ a: "1" });
  made.git("tag", "v1.0.0");
  const second = made.commit({ a: "2" });
  const third = made.commit({ a: "3" });
  made.git("tag", "-a", "-m", "Release", "v1.1.0");
  const base = made.commit({ a: "4" });
  const later = made.commit({ a: "5" });
  made.git("tag", "v1.2.0");
  const named = (text: string) => namedVersion(made.repository, base, text);

  expect(await named("Broken in 1.1.0, but fine in 1.0.0")).toEqual({ name: "v1.1.0", commit: third });
  expect(await named(`Fine in 1.0.0, broken at ${second}`)).toMatchObject({ commit: second });
  expect(await named(`Broken in 1.2.0, at ${later} and at deadbeef1`)).toBeNull();
});
