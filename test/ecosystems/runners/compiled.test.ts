import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { unrelatedReason } from "../../../src/ecosystems/failure-reason.js";
import { needs } from "../../support/needs.js";
import { failureOf, loadFailureOf, project, RUNNERS, statuses } from "./project.js";

describe("go test", () => {
  needs("Go", "go version");

  test("packages, subtests, exits and build failures are read, and the output stays text", async () => {
    const { run, narrowed } = await project({
      "svc/go.mod": "module example.test/shop\ngo 1.20\n",
      "svc/cart/cart_test.go": `package cart
import ("fmt"; "testing")
func TestAdds(t *testing.T) { t.Errorf("got %q, want <2>", "1") }
func TestEach(t *testing.T) { t.Run("a b", func(t *testing.T) { fmt.Println("--- PASS: TestPrinted (0.00s)") }) }
func TestSkipped(t *testing.T) { t.Skip() }`,
      "svc/exit/exit_test.go": `package exit
import ("syscall"; "testing")
func TestAdds(t *testing.T) {}
func TestExits(t *testing.T) { syscall.Exit(0) }`,
      "svc/broken/broken_test.go": 'package broken\nimport "testing"\nfunc TestNew(t *testing.T) { Discount() }',
    });
    // This machine's cache spares compiling the standard library.
    const cache = execFileSync("go", ["env", "GOCACHE"], { encoding: "utf8" }).trim();
    const command = `cd svc && GOCACHE=${cache} go test -vet=off -failfast ./...`;
    const whole = await run(command, 800);
    const cart = {
      "svc/cart::TestAdds": "failed",
      "svc/cart::TestEach": "passed",
      "svc/cart::TestEach/a_b": "passed",
      "svc/cart::TestSkipped": "skipped",
    };
    expect(statuses(whole)).toEqual({ ...cart, "svc/exit::TestAdds": "passed", "svc/exit::TestExits": "failed" });
    expect(whole).toMatchObject({ runners: ["go"], exitCode: 1, output: expect.stringContaining('got "1", want <2>') });
    expect(whole.output).not.toContain('"Action"');
    expect(failureOf(whole, "cart::TestAdds").file).toBe("svc/cart/cart_test.go");
    expect(unrelatedReason(failureOf(whole, "cart::TestAdds"), "Wrong sum")).toBeNull();
    expect(whole.loadErrors).toHaveLength(1);
    const broken = loadFailureOf(whole, "svc/broken/broken_test.go");
    expect(unrelatedReason(broken, "Add Discount")).toBeNull();
    expect(unrelatedReason(broken, "Wrong sum")).toContain("`Discount`");

    expect(statuses(await run(await narrowed({ command, runners: ["go"] }, ["svc/cart/cart_test.go"])))).toEqual(cart);
    expect(statuses(await run(command.replace("./...", "cart/cart_test.go")))).toEqual(cart);
  }, 900_000);
});

describe("cargo test", () => {
  needs("Rust", "cargo --version");

  test("a workspace's unit tests, targets and doctests are read", async () => {
    const library = "pub mod cart;\n/// ```\n/// assert_eq!(shop::one(), 1);\n/// ```\npub fn one() -> u8 { 1 }\n";
    const { run, write, narrowed } = await project({
      "Cargo.toml": '[workspace]\nmembers = ["crates/shop"]\nresolver = "2"',
      "crates/shop/Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"',
      "crates/shop/src/lib.rs": library,
      "crates/shop/src/cart.rs": `#[cfg(test)] mod tests {
        #[test] fn adds() { println!("test printed ... ok"); assert_eq!(1, 2); }
        #[test] fn noisy() { std::process::Command::new("echo").arg("ok").status().unwrap(); panic!(); }
        #[test] #[should_panic] fn panics() { panic!(); }
        #[test] #[ignore = "slow"] fn skipped() {}
      }`,
      "crates/shop/tests/api.rs": "#[test] fn adds() {}",
      "crates/shop/tests/exit.rs": "#[test] fn exits() { std::process::exit(0); }",
    });
    const command = "cargo test --offline -q --workspace -- --test-threads=1";
    const whole = await run(command);
    expect(statuses(whole)).toEqual({
      "crates/shop/src/lib.rs::cart::tests::adds": "failed",
      "crates/shop/src/lib.rs::cart::tests::noisy": "failed",
      "crates/shop/src/lib.rs::cart::tests::panics": "passed",
      "crates/shop/src/lib.rs::cart::tests::skipped": "skipped",
      "crates/shop/tests/api.rs::adds": "passed",
      "crates/shop/tests/exit.rs::exits": "failed",
      "doctest::crates/shop/src/lib.rs::one": "passed",
    });
    expect(whole).toMatchObject({
      runners: ["cargo"],
      finished: false,
      loadErrors: [],
      output: expect.not.stringContaining('"reason"'),
    });
    expect(failureOf(whole, "tests::adds")).toMatchObject({
      file: "crates/shop/src/cart.rs",
      message: expect.stringContaining("left: 1"),
    });
    expect(unrelatedReason(failureOf(whole, "tests::adds"), "Wrong sum")).toBeNull();

    await write("crates/shop/src/lib.rs", `\n\n${library}`);
    const { "crates/shop/tests/exit.rs::exits": _, ...finished } = statuses(whole);
    const threaded = await run("cargo test --offline -- --test-threads=2");
    expect(statuses(threaded)).toEqual(finished);
    expect(loadFailureOf(threaded, "crates/shop/tests/exit.rs").message).toContain("ended before its tests did");

    const one = await narrowed({ command, runners: ["cargo"] }, ["crates/shop/tests/api.rs"]);
    expect(statuses(await run(one))).toEqual({ "crates/shop/tests/api.rs::adds": "passed" });

    await write("crates/shop/tests/api.rs", "#[test] fn adds() { shop::discount(); }");
    const broken = loadFailureOf(await run(one), "crates/shop/tests/api.rs");
    expect(unrelatedReason(broken, "Add `discount`")).toBeNull();
    expect(unrelatedReason(broken, "Wrong sum")).toContain("`discount`");
  }, 300_000);
});

describe("Maven", () => {
  needs(
    "Maven and its repository (.ci/install/runners.sh)",
    `test -d ${RUNNERS}/maven-project/target/surefire-reports`,
  );

  test("Surefire's results are read, and those of an earlier run never are", async () => {
    const path = "src/test/java/shop/CartTest.java";
    const source = (body: string) => `package shop; import org.junit.jupiter.api.*; class CartTest { ${body} }`;
    const { run, write, narrowed } = await project({
      "pom.xml": readFileSync(new URL("maven-project/pom.xml", import.meta.url), "utf8"),
      "src/main/java/shop/Cart.java": "package shop; class Cart { static int total(int[] all) { return all.length; } }",
      "src/test/java/shop/OtherTest.java":
        "package shop; class OtherTest { @org.junit.jupiter.api.Test void adds() {} }",
      [path]: source(`
        @Test void adds() { Assertions.assertEquals(1, 2); }
        @Test void raises() { Cart.total(null); }
        @Test void slips() { "".charAt(1); }
        @Test @Disabled void skipped() {}`),
    });
    const command = `mvn -o -q -Dmaven.repo.local=${RUNNERS}/maven test`;
    const whole = await run(command);
    const other = { "src/test/java/shop/OtherTest.java::OtherTest > adds": "passed" };
    expect(statuses(whole)).toEqual({
      ...other,
      [`${path}::CartTest > adds`]: "failed",
      [`${path}::CartTest > raises`]: "failed",
      [`${path}::CartTest > slips`]: "failed",
      [`${path}::CartTest > skipped`]: "skipped",
    });
    expect(whole).toMatchObject({ runners: ["maven"], exitCode: 1, finished: true });
    const counts = (name: string) => unrelatedReason(failureOf(whole, name), "Wrong sum") === null;
    expect(["CartTest > adds", "raises", "slips"].map(counts)).toEqual([true, true, false]);

    const one = await narrowed({ command, runners: ["maven"] }, ["src/test/java/shop/OtherTest.java"]);
    expect(statuses(await run(one))).toEqual(other);

    await write(path, source("@Test void adds() { Cart.discount(); }"));
    const broken = await run(command);
    expect(broken.cases).toEqual([]);
    expect(unrelatedReason(loadFailureOf(broken, path), "Add Cart.discount()")).toBeNull();
    expect(unrelatedReason(loadFailureOf(broken, path), "Wrong sum")).toContain("`discount`");
  }, 300_000);
});
