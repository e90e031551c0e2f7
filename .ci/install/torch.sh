# CPU-only PyTorch and a small language model, for the soft-token decoder's tests, which run with no network.
export FIX_ME_TEST_TORCH=${FIX_ME_TEST_TORCH:-/opt/fix-me-torch}
[ -x "$FIX_ME_TEST_TORCH/env/bin/transformers" ] ||
  micromamba create -qy -p "$FIX_ME_TEST_TORCH/env" -c conda-forge python=3.12 pytorch-cpu transformers
for file in config.json generation_config.json tokenizer.json tokenizer_config.json model.safetensors; do
  target=$FIX_ME_TEST_TORCH/model/$file
  [ -s "$target" ] && continue
  command -v curl >/dev/null || apt_install curl
  curl -fsSL --retry 3 --max-time 600 --create-dirs -o "$target.part" \
    "${HF_ENDPOINT:-https://huggingface.co}/HuggingFaceTB/SmolLM2-135M-Instruct/resolve/main/$file"
  mv "$target.part" "$target"
done
