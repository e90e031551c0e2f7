# CPU-only PyTorch and a small language model, for the soft-token decoder's tests, which run with no network.
export FIX_ME_TEST_TORCH=${FIX_ME_TEST_TORCH:-/opt/fix-me-torch}
[ -x "$FIX_ME_TEST_TORCH/env/bin/transformers" ] ||
  micromamba create -qy -p "$FIX_ME_TEST_TORCH/env" -c conda-forge python=3.12 pytorch-cpu transformers
fetch_model HuggingFaceTB/SmolLM2-135M-Instruct "$FIX_ME_TEST_TORCH/model" \
  config.json generation_config.json tokenizer.json tokenizer_config.json model.safetensors
