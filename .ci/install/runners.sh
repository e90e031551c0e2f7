# Old and new releases of the test runners that test/ecosystems/runners drives, and a Maven repository that works offline.
export FIX_ME_TEST_RUNNERS=${FIX_ME_TEST_RUNNERS:-/opt/fix-me-runners}
(
  set -e
  sample=$(cd "$(dirname "${BASH_SOURCE[0]}")/../../test/ecosystems/runners/maven-project" && pwd)
  mkdir -p "$FIX_ME_TEST_RUNNERS"
  cd "$FIX_ME_TEST_RUNNERS"
  for major in 18 22 24; do
    [ -x "node$major/bin/node" ] || micromamba create -qy -p "$PWD/node$major" -c conda-forge "nodejs=$major"
  done
  [ -x python-old/bin/python ] || micromamba create -qy -p "$PWD/python-old" -c conda-forge python=3.7 pip
  [ -x python-old/bin/pytest ] || python-old/bin/python -m pip install -q pytest==4.6.11
  [ -x python-new/bin/python ] || python3 -m venv python-new
  [ -x python-new/bin/mypy ] || python-new/bin/python -m pip install -q pytest pytest-xdist syrupy mypy
  [ -x python-new/bin/coverage ] || python-new/bin/python -m pip install -q coverage
  [ -x python-3.13/bin/python ] || micromamba create -qy -p "$PWD/python-3.13" -c conda-forge python=3.13
  [ -x js/node_modules/.bin/pyright ] ||
    npm install --silent --ignore-scripts --prefix js jest@26 mocha@8 vitest@1 pyright@1 tape@5
  # tap 16 starts in a fraction of the time that later releases take.
  [ -x js-others/node_modules/.bin/uvu ] || npm install --silent --ignore-scripts --prefix js-others ava@6 tap@16 uvu@0.5
  [ -x bun/bin/bun ] || micromamba create -qy -p "$PWD/bun" -c conda-forge bun
  [ -x nextest/bin/cargo-nextest ] || micromamba create -qy -p "$PWD/nextest" --no-deps -c conda-forge cargo-nextest
  # Without the JDK that it would bring along.
  [ -x gradle/bin/gradle ] || micromamba create -qy -p "$PWD/gradle" --no-deps -c conda-forge gradle
  { command -v rspec && command -v bundle && command -v rake && command -v ctest; } >/dev/null ||
    apt_install ruby ruby-bundler ruby-rspec rake cmake
  if [ ! -d maven-project/target/surefire-reports ]; then
    cp -r "$sample" .
    mvn -B -q -f maven-project/pom.xml -Dmaven.repo.local="$PWD/maven" test
  fi
)
