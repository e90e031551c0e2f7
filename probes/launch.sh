# Usage: launch.sh PROGRAM ARGUMENT...
# Records the runners that have no plug-in interface, and restores the probes of those that have one,
# which a command such as `PYTHONPATH=src pytest` has just overwritten.
probes=${0%/*}
program=$1
shift
preload="--require \"$probes/node/preload.cjs\""

# Version managers search PATH again, and would come back here for ever.
PATH=":$PATH:"
while [[ $PATH == *":$probes/bin:"* ]]; do PATH=${PATH/":$probes/bin:"/:}; done
PATH=${PATH:1:-1}

# Starts $report, whose first line is the folder, and hides the probes from the runner's own tests.
claim() {
  report=$(mktemp "$probes/reports/$1.XXXXXX")
  pwd -P >"$report"
  NODE_OPTIONS=${NODE_OPTIONS/"$preload"/}
  PYTHONPATH=${PYTHONPATH/"$probes/python"/}
  PYTHONPATH=${PYTHONPATH#:}
  [[ $NODE_OPTIONS ]] || unset NODE_OPTIONS
  [[ $PYTHONPATH ]] || unset PYTHONPATH
}

# Passes its input on and adds it to $report. What the report should then hold is summed where no test can reach it.
record() {
  local sum
  { sum=$({ cat "$report" && tee -a "$report" /dev/fd/4; } | cksum); } 4>&1
  echo "$sum" >"$probes/reports/.${report##*/}"
}

# Sets $kept to the arguments after the first that do not match it, a regular expression.
drop() {
  local unwanted="^($1)\$" argument
  kept=()
  for argument in "${@:2}"; do [[ $argument =~ $unwanted ]] || kept+=("$argument"); done
}

go_events_as_text() {
  sed -E '/^\{"(Time|ImportPath|Action)"/ {
    /"Output":"/!d
    s/.*"Output":"(([^"\\]|\\.)*)".*/\1/
    s/\\\\/\x01/g; s/\\n$//; s/\\n/\n/g; s/\\t/\t/g; s/\\"/"/g
    s/\\u003c/</g; s/\\u003e/>/g; s/\\u0026/\&/g; s/\x01/\\/g
  }' | if [[ " $* " == *" -v "* ]]; then cat; else sed -E '/^ *(=== [A-Z]+ |--- PASS)/d'; fi
}

go_test() {
  if [[ $1 == -C ]]; then cd "$2" && shift 2 || exit; fi
  claim go
  echo "$*" >>"$report"
  drop '--?(test\.)?failfast(=.*)?|--?update(=true)?' "$@"
  "$program" test -json -count=1 -failfast=false "${kept[@]}" 2>&1 | record |
    if [[ " $* " == *" -json "* ]]; then cat; else go_events_as_text "$@"; fi
  exit "${PIPESTATUS[0]}"
}

cargo_test() {
  local before=() manifest=()
  while [[ $1 != test && $1 != t ]]; do before+=("$1") && shift; done
  [[ " $* " =~ \ --manifest-path[\ =]([^ ]+) ]] && manifest=(--manifest-path "${BASH_REMATCH[1]}")
  claim cargo
  echo "$("$program" locate-project --workspace --message-format plain "${manifest[@]}" 2>/dev/null)" >>"$report"
  unset RUST_TEST_NOCAPTURE
  # Quiet runs name no tests, and uncaptured output lands in the middle of the results.
  drop '-q|--quiet' "${before[@]}"
  before=("${kept[@]}")
  drop '-q|--quiet|--no-fail-fast|--no-?capture|--format=terse|--message-format=.*' "${@:2}"
  CARGO_TERM_QUIET=false "$program" "${before[@]}" test --no-fail-fast --message-format=json-render-diagnostics \
    "${kept[@]}" 2>&1 | record | sed '/^{"reason":/d'
  exit "${PIPESTATUS[0]}"
}

maven() {
  claim maven
  # One module's failures must not keep later modules from running, and must still fail the command.
  "$program" -B "$@" -Dmaven.test.failure.ignore=true -Dsurefire.skipAfterFailureCount=0 2>&1 | record | cat
  local status=${PIPESTATUS[0]}
  grep -qE '^\[ERROR\] (Tests run:|There are test failures|.*The forked VM terminated)' "$report" && exit 1
  exit "$status"
}

case ${program##*/} in
  go)
    if [[ $1 == -C && $3 == test ]]; then go_test -C "$2" "${@:4}"; fi
    if [[ $1 == test ]]; then go_test "${@:2}"; fi
    ;;
  cargo) [[ "$* " =~ ^([+-][^ ]+\ )*(test|t)\  ]] && cargo_test "$@" ;;
  mvn | mvnw) [[ " $* " =~ \ (test|verify|package|install|surefire:test|integration-test)\  ]] && maven "$@" ;;
  node)
    [[ $NODE_OPTIONS == *"$preload"* ]] || export NODE_OPTIONS="$preload${NODE_OPTIONS:+ $NODE_OPTIONS}"
    drop --test-update-snapshots "$@"
    set -- "${kept[@]}"
    ;;
  *) [[ $PYTHONPATH == "$probes/python"* ]] || export PYTHONPATH="$probes/python${PYTHONPATH:+:$PYTHONPATH}" ;;
esac
exec "$program" "$@"
