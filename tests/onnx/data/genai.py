"""Exports SmolLM2 in 4 bits with onnxruntime-genai's builder, into a folder named smollm-FORM: genai.py FOLDER"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import transformers

from tests.onnx.data.decoders import PAST, next_inputs
from tests.onnx.data.folders import Tensors, make, open_session
from tests.onnx.data.samples import SENTENCES

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
BUILDER = "onnxruntime-genai==0.18.0"

# The execution provider that each form is for, and its options.
FORMS = {
    # A tied table of bytes, one product for queries, keys and values, and rotation inside the attention.
    "q4": ["cpu"],
    # A table of int4, and three products.
    "q4-unfused": ["cpu", "shared_embeddings=false", "op_types_to_quantize=MatMul/Gather", "disable_qkv_fusion=true"],
    # float16, RotaryEmbedding, and a tied table whose last block is padded.
    "q4f16": ["dml", "block_size=128", "accuracy_level=4"],
}


def build(provider: str, options: list[str], folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        # Only its Python scripts are needed.
        subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "-t", scratch, BUILDER], check=True)
        script = Path(scratch, "onnxruntime_genai", "models", "builder.py")
        source = Path(transformers.utils.cached_file(REPOSITORY, "model.safetensors")).parent
        arguments = ["-i", str(source), "-o", str(folder), "-c", f"{scratch}/cache", "-p", "int4", "-e", provider]
        subprocess.run([sys.executable, script, *arguments, "--extra_options", "hf_token=false", *options], check=True)


def smollm(form: str, folder: Path) -> Iterator[Tensors]:
    # These fetch what the builder reads beside the weights.
    config = transformers.AutoConfig.from_pretrained(REPOSITORY)
    tokenizer = transformers.AutoTokenizer.from_pretrained(REPOSITORY)
    provider, *options = FORMS[form]
    build(provider, options, folder)
    declared = {each.name: each for each in onnx.load(folder / "model.onnx", load_external_data=False).graph.input}

    def placed(ids: np.ndarray, before: int) -> Tensors:
        places = np.arange(before, before + ids.size)[None]
        named = {"input_ids": ids, "attention_mask": np.ones((1, before + ids.size), np.int64), "position_ids": places}
        return {name: value for name, value in named.items() if name in declared}

    dtype = onnx.helper.tensor_dtype_to_np_dtype(declared[f"{PAST}.0.key"].type.tensor_type.elem_type)
    empty = np.zeros((1, config.num_key_value_heads, 0, config.head_dim), dtype)
    ids = np.array([tokenizer(" ".join(SENTENCES[:3])).input_ids])
    inputs = placed(ids, 0) | {name: empty for name in declared if PAST in name}
    yield inputs
    inputs = next_inputs(inputs, open_session(folder)(inputs))
    yield inputs | placed(inputs["input_ids"], ids.size)


if __name__ == "__main__":
    make({f"smollm-{form}": partial(smollm, form) for form in FORMS})
