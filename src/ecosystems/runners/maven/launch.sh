maven() {
  claim maven
  # One module's failures must not keep later modules from running, and must still fail the command.
  "$program" -B "$@" -Dmaven.test.failure.ignore=true -Dsurefire.skipAfterFailureCount=0 2>&1 | record | cat
  local status=${PIPESTATUS[0]}
  grep -qE '^\[ERROR\] (Tests run:|There are test failures|.*The forked VM terminated)' "$report" && exit 1
  exit "$status"
}

if [[ $name =~ ^mvnw?$ && " $* " =~ \ (test|verify|package|install|surefire:test|integration-test)\  ]]; then
  maven "$@"
fi
