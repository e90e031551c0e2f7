if [[ $name == ctest && ! " $* " =~ \ (-N|--show-only.*|--version|--help.*|--build-and-test|-S)\  ]]; then
  claim ctest
  drop '--stop-on-failure|-Q|--quiet|--progress|-VV?|--(extra-)?verbose|--output-on-failure' "$@"
  "$program" --output-on-failure "${kept[@]}" 2>&1 | record
  exit "${PIPESTATUS[0]}"
fi

# A test that does not compile never reaches CTest. A `test` target starts CTest by its path, past the launcher.
if [[ $name == cmake && $1 == --build ]]; then
  claim cmake
  CTEST_OUTPUT_ON_FAILURE=1 "$program" "$@" 2>&1 | record
  exit "${PIPESTATUS[0]}"
fi
