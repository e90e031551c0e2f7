"""PyTorch's side of the comparison: reads a job as JSON from standard input and prints its results."""

import base64
import io
import json
import sys

import torch
from safetensors.torch import save_file

job = json.load(sys.stdin)
torch.manual_seed(0)


def projector(name, inputs, hidden):
    """Saves an untrained projector among other tensors, and says what it makes of a few vectors."""
    dtype = getattr(torch, name)
    steps = torch.nn.Sequential(torch.nn.Linear(inputs, hidden), torch.nn.GELU(), torch.nn.Linear(hidden, hidden))
    tensors = {f"projector.projector.{key}": value for key, value in steps.to(dtype).state_dict().items()}
    path = f"{job['folder']}/{name}.safetensors"
    save_file({"lm_head.weight": torch.ones(7, 3), **tensors}, path, metadata={"format": "pt"})
    vectors = torch.randn(3, inputs) * torch.tensor([[0.1], [1], [5]])
    return {"path": path, "vectors": vectors.tolist(), "tokens": steps.float()(vectors).tolist()}


def loaded(payload):
    tensor = torch.load(io.BytesIO(base64.b64decode(payload, validate=True)), weights_only=True, map_location="cpu")
    return {"dtype": str(tensor.dtype), "rows": tensor.tolist()}


results = {
    "projectors": {name: projector(name, *widths) for name, widths in job["projectors"].items()},
    "payloads": [loaded(payload) for payload in job["payloads"]],
}
json.dump(results, sys.stdout)
