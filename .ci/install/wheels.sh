# Python packages that test/environment serves from an index of its own: task runners, and what builds an extension.
export FIX_ME_TEST_RUNNERS=${FIX_ME_TEST_RUNNERS:-/opt/fix-me-runners}
compgen -G "$FIX_ME_TEST_RUNNERS/wheels/tox-*" >/dev/null ||
  python3 -m pip download -q --only-binary :all: -d "$FIX_ME_TEST_RUNNERS/wheels" tox tox-uv-bare nox hatch setuptools wheel pytest
