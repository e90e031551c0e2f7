# Installs the commit at hand anew, as docs/installing.md says to, since the tests that run it have no network.
installed=/var/cache/fix-me-ci/installed
rm -rf "$installed"
mkdir -p "$installed/git"
git -c safe.directory='*' archive --prefix=source/ HEAD | tar -x -C "$installed"
(
  cd "$installed/source"
  git init -q && git add -A && git -c user.name=CI -c user.email=ci@example.com commit -qm "The commit at hand"
  cd ..
  npm pack --loglevel=error "git+file://$installed/source"
  npm install --global --prefix tarball --ignore-scripts --no-audit --no-fund ./fix-me-bot-*.tgz
  npm install --prefix git --no-audit --no-fund "git+file://$installed/source"
)
export FIX_ME_TEST_TARBALL_BIN=$installed/tarball/bin/fix-me
export FIX_ME_TEST_GIT_BIN=$installed/git/node_modules/.bin/fix-me
