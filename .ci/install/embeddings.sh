# all-MiniLM-L6-v2, for the tests of the search's tabu, which run with no network.
export FIX_ME_TEST_EMBEDDING_DIR=/var/cache/fix-me-ci/all-MiniLM-L6-v2
for file in tokenizer.json tokenizer_config.json onnx/model_quantized.onnx; do
  target=$FIX_ME_TEST_EMBEDDING_DIR/$file
  [ -s "$target" ] && continue
  command -v curl >/dev/null || apt_install curl
  curl -fsSL --retry 3 --max-time 300 --create-dirs -o "$target.part" \
    "${HF_ENDPOINT:-https://huggingface.co}/Xenova/all-MiniLM-L6-v2/resolve/main/$file"
  mv "$target.part" "$target"
done
