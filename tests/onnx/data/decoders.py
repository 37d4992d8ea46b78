"""Exports Whisper or GPT-2, with Hugging Face's names, into a folder named MODEL-EXPORTER: decoders.py FOLDER"""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import torch
import transformers
from transformers import DynamicCache, EncoderDecoderCache

from tests.onnx.data.exporting import Program, export
from tests.onnx.data.folders import Tensors, make, open_session, read_sets
from tests.onnx.data.merging import merge
from tests.onnx.data.samples import SENTENCES, speech

WHISPER = "openai/whisper-tiny"
# Start, English, transcribe, no timestamps.
WHISPER_PROMPT = [50258, 50259, 50359, 50363]
PAST, PRESENT = "past_key_values", "present"

Named = dict[str, torch.Tensor]


def cache_names(prefix: str, layers: int, *parts: str) -> list[str]:
    return [f"{prefix}.{layer}{part}.{kind}" for layer in range(layers) for part in parts for kind in ("key", "value")]


def cache_of(named: Named, layers: int, part: str) -> DynamicCache:
    cache = DynamicCache()
    for layer in range(layers):
        if f"{PAST}.{layer}{part}.key" in named:
            cache.update(*(named[f"{PAST}.{layer}{part}.{kind}"] for kind in ("key", "value")), layer)
    return cache


def contents(cache: DynamicCache, part: str) -> Named:
    tensors = [tensor for layer in cache.layers for tensor in (layer.keys, layer.values)]
    return dict(zip(cache_names(PRESENT, len(cache.layers), part), tensors, strict=True))


def next_inputs(inputs: Tensors, outputs: Tensors) -> Tensors:
    """The likeliest token, and the cache so far."""
    cache = {name.replace(PRESENT, PAST): value for name, value in outputs.items() if PRESENT in name and value.size}
    return {**inputs, **cache, "input_ids": outputs["logits"][:, -1:].argmax(axis=-1)}


def whisper_encoder(exporter: str, folder: Path) -> Iterator[Tensors]:
    encoder = transformers.WhisperModel.from_pretrained(WHISPER).encoder
    extractor = transformers.AutoFeatureExtractor.from_pretrained(WHISPER)
    features = extractor([speech(folder.parent, index) for index in (0, 1)], sampling_rate=16000).input_features
    inputs = [{"input_features": np.array(features[:count])} for count in (1, 2)]
    axes = {name: {0: "batch_size"} for name in ("input_features", "last_hidden_state")}
    program = Program(encoder, lambda **named: encoder(**named)[:1], inputs[1], ["last_hidden_state"], axes)
    export(program, exporter, folder / "model.onnx")
    yield from inputs


def whisper_decoder(exporter: str, folder: Path) -> Iterator[Tensors]:
    model = transformers.WhisperForConditionalGeneration.from_pretrained(WHISPER)
    layers, heads = model.config.decoder_layers, model.config.decoder_attention_heads
    encoded = [
        each["last_hidden_state"] for each in read_sets(folder.with_name(f"whisper-encoder-{exporter}"), "outputs")
    ]
    past = cache_names(PAST, layers, ".decoder", ".encoder")

    def forward(outputs: list[str], **named: torch.Tensor) -> list[torch.Tensor]:
        own, cross = cache_of(named, layers, ".decoder"), cache_of(named, layers, ".encoder")
        cache = EncoderDecoderCache(own, cross)
        hidden = model.model.decoder(named["input_ids"], None, named["encoder_hidden_states"], past_key_values=cache)[0]
        results = {"logits": model.proj_out(hidden), **contents(own, ".decoder"), **contents(cross, ".encoder")}
        return [results[name] for name in outputs]

    def graph(example: Tensors, *parts: str) -> onnx.ModelProto:
        outputs = ["logits", *cache_names(PRESENT, layers, *parts)]
        axes = {name: {0: "batch_size"} for name in [*example, *outputs]}
        for name in axes:
            if name in ("input_ids", "logits"):
                axes[name][1] = "decoder_sequence_length"
            elif ".decoder" in name:
                axes[name][2] = "past_decoder_sequence_length" if PAST in name else "total_sequence_length"
            else:
                axes[name][2 if ".encoder" in name else 1] = "encoder_sequence_length"
        with tempfile.TemporaryDirectory() as scratch:
            export(Program(model, partial(forward, outputs), example, outputs, axes), exporter, Path(scratch, "part"))
            return onnx.load(Path(scratch, "part"), format="protobuf")

    def start(states: np.ndarray) -> Tensors:
        return {"input_ids": np.array([WHISPER_PROMPT] * len(states)), "encoder_hidden_states": states}

    some = {name: np.zeros((2, heads, 1500 if "encoder" in name else 5, 64), np.float32) for name in past}
    merged = merge(graph(start(encoded[1]), ".decoder", ".encoder"), graph(start(encoded[1]) | some, ".decoder"))
    onnx.save(merged, folder / "model.onnx")
    run = open_session(folder)
    for states in encoded:
        empty = dict.fromkeys(past, np.zeros((len(states), heads, 0, 64), np.float32))
        inputs = {**start(states), **empty, "use_cache_branch": np.array([False])}
        yield inputs
        for _ in range(len(states) + 1):
            inputs = next_inputs(inputs, run(inputs)) | {"use_cache_branch": np.array([True])}
        yield inputs


def gpt2(exporter: str, folder: Path) -> Iterator[Tensors]:
    repository = "distilbert/distilgpt2"
    model = transformers.AutoModelForCausalLM.from_pretrained(repository)
    layers, heads = model.config.n_layer, model.config.n_head
    past, present = cache_names(PAST, layers, ""), cache_names(PRESENT, layers, "")

    def forward(**named: torch.Tensor) -> list[torch.Tensor]:
        cache = cache_of(named, layers, "")
        logits = model(**{name: named[name] for name in named if name not in past}, past_key_values=cache).logits
        return [logits, *contents(cache, "").values()]

    def placed(ids: np.ndarray, before: int) -> Tensors:
        batch, length = ids.shape
        return {
            "input_ids": ids,
            "attention_mask": np.ones((batch, before + length), np.int64),
            "position_ids": np.tile(np.arange(before, before + length), (batch, 1)),
        }

    axes = {name: {0: "batch_size", 1: "sequence_length"} for name in ("input_ids", "position_ids", "logits")}
    axes["attention_mask"] = {0: "batch_size", 1: "total_sequence_length"}
    axes |= {name: {0: "batch_size", 2: "past_sequence_length"} for name in past}
    axes |= {name: {0: "batch_size", 2: "total_sequence_length"} for name in present}
    example = placed(np.ones((2, 3), np.int64), 5) | dict.fromkeys(past, np.zeros((2, heads, 5, 64), np.float32))
    export(Program(model, forward, example, ["logits", *present], axes), exporter, folder / "model.onnx")

    ids = np.array([transformers.AutoTokenizer.from_pretrained(repository)(" ".join(SENTENCES[:3])).input_ids])
    inputs = placed(ids, 0) | dict.fromkeys(past, np.zeros((1, heads, 0, 64), np.float32))
    yield inputs
    inputs = next_inputs(inputs, open_session(folder)(inputs))
    yield inputs | placed(inputs["input_ids"], ids.size)


if __name__ == "__main__":
    makers = {"whisper-encoder": whisper_encoder, "whisper-decoder": whisper_decoder, "gpt2": gpt2}
    make({f"{name}-{how}": partial(maker, how) for name, maker in makers.items() for how in ("script", "dynamo")})
