# Go's events name no files, so this lists the modules and the test functions.
if compgen -G "$probes/reports/go.*" >/dev/null; then
  search . \( -name '*_test.go' -o -name go.mod \) \
    -exec grep -HE '^(func (Test|Example|Fuzz|Benchmark)|module )' {} + | entry go-names
fi
