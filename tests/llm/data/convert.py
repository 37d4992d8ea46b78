"""Writes a Hub folder as a GGUF file, by the conventions of llama.cpp's converter."""

import json
import math
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import sentencepiece
from safetensors.torch import load_file

Json = dict[str, Any]

ARCHITECTURES = {
    "llama": gguf.MODEL_ARCH.LLAMA,
    "mistral": gguf.MODEL_ARCH.LLAMA,
    "qwen2": gguf.MODEL_ARCH.QWEN2,
    "qwen3": gguf.MODEL_ARCH.QWEN3,
    "gemma3_text": gguf.MODEL_ARCH.GEMMA3,
}


def read_json(path: Path) -> Json:
    return json.loads(path.read_text(encoding="utf-8"))


def head_size(config: Json) -> int:
    return config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"]


def llama3_divisors(rope: Json, depth: int) -> np.ndarray:
    wavelengths = 2 * math.pi * rope["rope_theta"] ** (np.arange(0, depth, 2) / depth)
    turns = rope["original_max_position_embeddings"] / wavelengths
    kept = np.clip((turns - rope["low_freq_factor"]) / (rope["high_freq_factor"] - rope["low_freq_factor"]), 0, 1)
    return (1 / (kept + (1 - kept) / rope["factor"])).astype(np.float32)


def add_rope(writer: gguf.GGUFWriter, config: Json) -> None:
    parameters: Json = config.get("rope_parameters") or {"rope_type": "default", "rope_theta": config["rope_theta"]}
    rope: Json = parameters.get("full_attention", parameters)
    writer.add_rope_freq_base(rope["rope_theta"])
    if "sliding_attention" in parameters:
        writer.add_rope_freq_base_swa(parameters["sliding_attention"]["rope_theta"])
    if rope["rope_type"] == "llama3":
        writer.add_tensor("rope_freqs.weight", llama3_divisors(rope, head_size(config)))
    elif rope["rope_type"] != "default":
        writer.add_rope_scaling_type(gguf.RopeScalingType(rope["rope_type"]))
        writer.add_rope_scaling_factor(rope["factor"])
    if rope["rope_type"] == "yarn":
        writer.add_rope_scaling_orig_ctx_len(rope["original_max_position_embeddings"])


def add_settings(writer: gguf.GGUFWriter, config: Json) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    if config.get("head_dim"):
        writer.add_key_length(config["head_dim"])
        writer.add_value_length(config["head_dim"])
    if writer.arch == "llama":
        writer.add_vocab_size(config["vocab_size"])
        writer.add_rope_dimension_count(head_size(config))
    if writer.arch == "gemma3":
        writer.add_sliding_window(config["sliding_window"])
    add_rope(writer, config)


def add_pieces(writer: gguf.GGUFWriter, folder: Path, has_space_prefix: bool) -> None:
    model = sentencepiece.SentencePieceProcessor(model_file=str(folder / "tokenizer.model"))
    added = {token["id"]: token for token in read_json(folder / "tokenizer.json")["added_tokens"]}

    def type_of(index: int) -> gguf.TokenType:
        if model.is_unknown(index):
            return gguf.TokenType.UNKNOWN
        if index in added:
            return gguf.TokenType.CONTROL if added[index]["special"] else gguf.TokenType.USER_DEFINED
        return gguf.TokenType.BYTE if model.is_byte(index) else gguf.TokenType.NORMAL

    indices = range(model.vocab_size())
    writer.add_tokenizer_model("llama")
    writer.add_tokenizer_pre("default")
    writer.add_token_list([model.id_to_piece(index) for index in indices])
    writer.add_token_scores([model.get_score(index) for index in indices])
    writer.add_token_types([type_of(index) for index in indices])
    writer.add_add_space_prefix(has_space_prefix)
    gguf.SpecialVocab(folder).add_to_gguf(writer, quiet=True)


def add_byte_pairs(writer: gguf.GGUFWriter, folder: Path, size: int, splitter: str) -> None:
    definition = read_json(folder / "tokenizer.json")
    tokens = [(f"[PAD{index}]", gguf.TokenType.UNUSED) for index in range(size)]
    for text, index in definition["model"]["vocab"].items():
        tokens[index] = text, gguf.TokenType.NORMAL
    for token in definition["added_tokens"]:
        kind = gguf.TokenType.CONTROL if token["special"] else gguf.TokenType.USER_DEFINED
        tokens[token["id"]] = token["content"], kind
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(splitter)
    writer.add_token_list([text for text, _ in tokens])
    writer.add_token_types([kind for _, kind in tokens])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)


def interleave_halves(values: np.ndarray, depth: int) -> np.ndarray:
    """llama.cpp's Llama turns neighbouring features, so the two halves of each head's rows are shuffled together."""
    return values.reshape(-1, 2, depth // 2, *values.shape[1:]).swapaxes(1, 2).reshape(values.shape)


def convert(folder: Path, path: Path, matrices: type[np.floating], splitter: str = "smollm") -> None:
    """A folder with a `tokenizer.model` gets a SentencePiece vocabulary. Any other gets byte pairs, and `splitter`."""
    config = read_json(folder / "config.json")
    architecture = ARCHITECTURES[config["model_type"]]
    writer = gguf.GGUFWriter(path, gguf.MODEL_ARCH_NAMES[architecture])
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16 if matrices is np.float16 else gguf.LlamaFileType.ALL_F32)
    add_settings(writer, config)
    if (folder / "tokenizer.model").exists():
        add_pieces(writer, folder, has_space_prefix=writer.arch != "gemma3")
    else:
        add_byte_pairs(writer, folder, config["vocab_size"], splitter)

    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    for file in sorted(folder.glob("*.safetensors")):
        for name, tensor in load_file(file).items():
            values = tensor.float().numpy()
            if writer.arch == "llama" and ("q_proj" in name or "k_proj" in name):
                values = interleave_halves(values, head_size(config))
            if writer.arch == "gemma3" and name.endswith("norm.weight"):
                values = values + 1
            stored = values.astype(matrices) if values.ndim == 2 else values
            writer.add_tensor(names.get_name(name, try_suffixes=(".weight", ".bias")), stored)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
