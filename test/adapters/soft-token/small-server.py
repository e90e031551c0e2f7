"""Stands in for both vLLM servers with one small model, on loopback. Prints its port once it is ready."""

import base64
import io
import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

SLOT = "<soft-token>"

torch.set_grad_enabled(False)
tokenizer = AutoTokenizer.from_pretrained(sys.argv[1])
model = AutoModelForCausalLM.from_pretrained(sys.argv[1], dtype=torch.float32)


def ids(text):
    return tokenizer(text, return_tensors="pt").input_ids


def embeddings(body):
    """Each text's last hidden state, not normalised."""
    states = [model.model(ids(text)).last_hidden_state[0, -1] for text in body["input"]]
    return {"data": [{"index": index, "embedding": state.tolist()} for index, state in enumerate(states)]}


def completions(body):
    """Sets the request's tensor into the chat template, and decodes greedily."""
    soft, text = body["messages"][0]["content"]
    assert soft["type"] == "prompt_embeds"
    token = torch.load(io.BytesIO(base64.b64decode(soft["data"], validate=True)), weights_only=True, map_location="cpu")
    assert token.dim() == 2 and token.shape[1] == model.config.hidden_size
    chat = [{"role": "user", "content": f"{SLOT}\n{text['text']}"}]
    template = tokenizer.apply_chat_template(chat, tokenize=False, add_generation_prompt=True)
    before, after = (model.get_input_embeddings()(ids(part)) for part in template.split(SLOT))
    prompt = torch.cat([before, token[None], after], dim=1)
    mask = torch.ones(prompt.shape[:2])
    [reply] = model.generate(inputs_embeds=prompt, attention_mask=mask, max_new_tokens=body["max_tokens"])
    message = {"role": "assistant", "content": tokenizer.decode(reply, skip_special_tokens=True)}
    return {"choices": [{"message": message, "finish_reason": "stop"}]}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        route = {"/v1/embeddings": embeddings, "/v1/chat/completions": completions}[self.path]
        answer = route(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        self.send_response_only(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())


server = HTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
