# CTest names no files. GoogleTest, Catch2 and doctest give it the names that these lines hold.
if compgen -G "$probes/reports/c[tm]*.log.*" >/dev/null; then
  search . \( -name '*.cc' -o -name '*.cpp' -o -name '*.cxx' \) \
    -exec grep -HE '^\s*(TEST|TEST_[FP]|TYPED_TEST|TEST_CASE)\(' {} + | entry ctest-names
fi
