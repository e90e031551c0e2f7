if [[ $name =~ ^gradlew?$ && " $* " =~ [\ :](check|build|test|[a-zA-Z]+Test)\  ]]; then
  claim gradle
  drop '--fail-fast|--continue|-t|--continuous' "$@"
  "$program" --init-script "$probes/../gradle/init.gradle" --continue "${kept[@]}" 2>&1 | record
  exit "${PIPESTATUS[0]}"
fi
