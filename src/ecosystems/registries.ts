/** Where each package manager gets packages, and itself, when nothing says otherwise. */
const HOSTS = {
  node: ["registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com"],
  python: ["pypi.org", "files.pythonhosted.org", "conda.anaconda.org"],
  // Go's proxy sends large modules on to Google's storage.
  go: ["proxy.golang.org", "sum.golang.org", "storage.googleapis.com"],
  rust: ["crates.io", "index.crates.io", "static.crates.io", "static.rust-lang.org"],
  jvm: ["repo.maven.apache.org", "repo1.maven.org", "plugins.gradle.org"],
  ruby: ["rubygems.org", "index.rubygems.org"],
};

export const PUBLIC_REGISTRIES = Object.values(HOSTS).flat();
