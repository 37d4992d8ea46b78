"""Small models with random weights, as folders and GGUF files, and transformers' results: small.py FOLDER TEXT"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from safetensors.torch import save_file

from tests.llm.data.convert import convert
from tests.llm.data.references import tokenized
from tests.llm.data.vocabularies import SIZE, save_byte_pairs, save_pieces

COMMON = {
    "vocab_size": SIZE,
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 3,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 512,
}
STRETCHED = {"factor": 4.0, "original_max_position_embeddings": 128, "rope_theta": 5000.0}
LINEAR = {"rope_type": "linear", "factor": 4.0, "rope_theta": 30000.0}

MODELS: dict[str, dict[str, Any]] = {
    "llama": {
        "model_type": "llama",
        "attention_bias": True,
        "mlp_bias": True,
        "rope_parameters": {"rope_type": "llama3", "low_freq_factor": 1.0, "high_freq_factor": 4.0, **STRETCHED},
    },
    "mistral": {"model_type": "mistral", "sliding_window": None, "head_dim": 24, "rope_parameters": LINEAR},
    "qwen2": {
        "model_type": "qwen2",
        "tie_word_embeddings": True,
        "rope_parameters": {"rope_type": "yarn", **STRETCHED},
    },
    "qwen3": {"model_type": "qwen3", "head_dim": 32, "num_key_value_heads": 1},
    "gemma3": {
        "model_type": "gemma3_text",
        "num_hidden_layers": 7,
        "head_dim": 32,
        "query_pre_attn_scalar": 32,
        "sliding_window": 20,
        "rope_parameters": {"full_attention": LINEAR, "sliding_attention": {"rope_theta": 700.0}},
    },
}
# llama.cpp's converter would drop the settings of these.
FOLDERS_ONLY: dict[str, dict[str, Any]] = {
    "mistral-window": {"model_type": "mistral", "sliding_window": 20, "hidden_act": "gelu"},
    "qwen2-window": {"model_type": "qwen2", "use_sliding_window": True, "sliding_window": 140, "max_window_layers": 1},
    "qwen3-yarn": {
        "model_type": "qwen3",
        "attention_bias": True,
        "rope_parameters": {
            "rope_type": "yarn",
            "attention_factor": 1.3,
            "beta_fast": 8,
            "truncate": False,
            **STRETCHED,
        },
    },
    "gemma3-capped": {
        **MODELS["gemma3"],
        "query_pre_attn_scalar": 50,
        "final_logit_softcapping": 3.0,
        "sliding_window_pattern": 2,
    },
}
# Values of `tokenizer.ggml.pre`.
SPLITTERS = ["default", "gpt-2", "llama-bpe", "smaug-bpe", "qwen2", "smollm", "starcoder", "tekken"]
TOKENS = 300


def save_model(folder: Path, settings: dict[str, Any]) -> None:
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    ids = {"bos_token_id": tokenizer.bos_token_id, "eos_token_id": tokenizer.eos_token_id, "pad_token_id": None}
    config = transformers.AutoConfig.for_model(**json.loads(json.dumps({**COMMON, **ids, **settings})))
    model = transformers.AutoModelForCausalLM.from_config(config).eval()
    # The usual first values are so small, or so even, that attention, biases and norms would hardly show.
    for parameter in model.parameters():
        parameter.data += torch.randn_like(parameter) * 0.15
    model.save_pretrained(folder, max_shard_size="300KB" if config.model_type == "qwen3" else "1GB")
    tokens = torch.randint(SIZE, (1, TOKENS))
    save_file({"ids": tokens[0].int(), "logits": model(tokens).logits[0].detach()}, folder.with_suffix(".safetensors"))
    folder.with_suffix(".json").write_text(json.dumps(tokenized(tokenizer)))


if __name__ == "__main__":
    root, text = Path(sys.argv[1]), Path(sys.argv[2]).read_text(encoding="utf-8")
    transformers.logging.disable_progress_bar()
    torch.manual_seed(1)
    for name, settings in {**MODELS, **FOLDERS_ONLY}.items():
        (root / name).mkdir()
        if name.startswith(("mistral", "gemma3")):
            save_pieces(root / name, text, has_space_prefix=name.startswith("mistral"))
        else:
            save_byte_pairs(root / name, text)
        save_model(root / name, settings)
        if name in MODELS:
            convert(root / name, root / f"{name}.gguf", np.float32)
    (root / "splitters").mkdir()
    for splitter in SPLITTERS:
        convert(root / "qwen2", root / "splitters" / f"{splitter}.gguf", np.float16, splitter)
