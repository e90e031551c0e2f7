# all-MiniLM-L6-v2, for the tests of the search's tabu, which run with no network.
export FIX_ME_TEST_EMBEDDING_DIR=/var/cache/fix-me-ci/all-MiniLM-L6-v2
fetch_model Xenova/all-MiniLM-L6-v2 "$FIX_ME_TEST_EMBEDDING_DIR" tokenizer.json tokenizer_config.json onnx/model_quantized.onnx
