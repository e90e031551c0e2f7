# actionlint, for the tests of action.yml and the workflows. Only the program goes on the PATH.
actionlint_home=/var/cache/fix-me-ci/actionlint
[ -x "$actionlint_home/bin/actionlint" ] || micromamba create -y -q -p "$actionlint_home" -c conda-forge actionlint
ln -sf "$actionlint_home/bin/actionlint" /usr/local/bin/actionlint
