"""Adds GPT-2 from Hugging Face to the Ollama at OLLAMA_HOST, for the tests. Ollama runs it but cannot convert it."""

import json
import re
import tempfile
from pathlib import Path

import gguf
import ollama
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

REPOSITORY = "openai-community/gpt2"
# It was not trained to chat, so it needs examples to follow.
TEMPLATE = """Q: What is the capital of Spain?
A: Madrid

Q: What is the capital of Japan?
A: Tokyo

{{ range .Messages }}{{ if eq .Role "user" }}Q: {{ .Content }}
A:{{ else if eq .Role "assistant" }} {{ .Content }}

{{ end }}{{ end }}"""


def fetch(name: str) -> Path:
    return Path(hf_hub_download(REPOSITORY, name))


def add_shape(model: gguf.GGUFWriter, config: dict[str, int]) -> None:
    model.add_block_count(config["n_layer"])
    model.add_context_length(config["n_ctx"])
    model.add_embedding_length(config["n_embd"])
    model.add_feed_forward_length(4 * config["n_embd"])
    model.add_head_count(config["n_head"])
    model.add_layer_norm_eps(config["layer_norm_epsilon"])
    model.add_bos_token_id(config["bos_token_id"])
    model.add_eos_token_id(config["eos_token_id"])


def add_tokenizer(model: gguf.GGUFWriter) -> None:
    ids: dict[str, int] = json.loads(fetch("vocab.json").read_bytes())
    _version, *merges = fetch("merges.txt").read_text("utf-8").splitlines()
    model.add_tokenizer_model("gpt2")
    model.add_tokenizer_pre("gpt-2")
    model.add_token_list(sorted(ids, key=ids.__getitem__))
    model.add_token_merges(merges)


def add_weights(model: gguf.GGUFWriter, layers: int) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.GPT2, layers)
    for name, weights in load_file(fetch("model.safetensors")).items():
        if name.endswith(".attn.bias"):  # The causal mask, not a weight.
            continue
        if re.search(r"\.c_\w+\.weight$", name):  # Stored input first, where GGUF has output first.
            weights = weights.T.copy()
        model.add_tensor(names.get_name(f"transformer.{name}", try_suffixes=(".weight", ".bias")), weights)


def convert(to: Path) -> None:
    config: dict[str, int] = json.loads(fetch("config.json").read_bytes())
    model = gguf.GGUFWriter(to, "gpt2")
    add_shape(model, config)
    add_tokenizer(model)
    add_weights(model, config["n_layer"])
    model.write_header_to_file()
    model.write_kv_data_to_file()
    model.write_tensors_to_file()
    model.close()


def main() -> None:
    server = ollama.Client()
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "gpt2.gguf")
        convert(file)
        files = {file.name: server.create_blob(file)}
    server.create("gpt2", files=files, template=TEMPLATE, parameters={"temperature": 0, "num_predict": 8})


if __name__ == "__main__":
    main()
