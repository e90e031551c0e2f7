# pnpm, for the test of a repository that has only its lockfile. It stays off PATH, where other tests would find it.
export FIX_ME_TEST_PNPM_DIR=/var/cache/fix-me-ci/pnpm
[ -x "$FIX_ME_TEST_PNPM_DIR/bin/pnpm" ] || npm install --global --ignore-scripts --prefix "$FIX_ME_TEST_PNPM_DIR" pnpm@10
