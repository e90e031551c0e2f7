# Installs the commit at hand anew, as the manual says to, since the tests that run it have no network.
# .ci/run removes the folder first. After a change, remove it yourself.
installed=/var/cache/fix-me-ci/installed
if [ ! -e "$installed/complete" ]; then
  rm -rf "$installed"
  mkdir -p "$installed"

  # A repository of its own, since the checkout may be shallow, on no branch or another user's.
  git -c safe.directory="$PWD" archive --prefix=source/ HEAD | tar -x -C "$installed"
  git -C "$installed/source" init -q
  git -C "$installed/source" add -A
  git -C "$installed/source" -c user.name=CI -c user.email=ci@example.com commit -qm "The commit at hand"
  npm install --global --prefix "$installed/git" --prefer-offline --no-audit --no-fund "git+file://$installed/source" &
  from_git=$!

  # `npm ci` has just built dist/.
  npm pack --ignore-scripts --loglevel=error --pack-destination "$installed"
  npm install --global --prefix "$installed/tarball" --prefer-offline --ignore-scripts --no-audit --no-fund \
    "$installed"/fix-me-bot-*.tgz
  wait "$from_git"
  touch "$installed/complete"
fi

export FIX_ME_TEST_TARBALL_BIN=$installed/tarball/bin/fix-me
export FIX_ME_TEST_GIT_BIN=$installed/git/bin/fix-me
