"""Lays out models as the Hub does, for transformers.js, and adds speech with PyTorch's transcript: hub.py FOLDER"""

import shutil
import sys
from pathlib import Path

import numpy as np
import torch
import transformers
from huggingface_hub import hf_hub_download

from tests.onnx.data.decoders import WHISPER, WHISPER_PROMPT
from tests.onnx.data.folders import write_tensors
from tests.onnx.data.samples import speech

TOKENIZER = ["tokenizer.json", "tokenizer_config.json"]

# Each folder's files, by the repository that has them.
SETTINGS = {
    "minilm": {"Xenova/all-MiniLM-L6-v2": ["config.json", *TOKENIZER]},
    "distilbert": {
        "distilbert/distilbert-base-uncased-finetuned-sst-2-english": ["config.json"],
        # The same vocabulary, with the padding token that transformers.js needs named.
        "Xenova/all-MiniLM-L6-v2": TOKENIZER,
    },
    "whisper": {WHISPER: ["config.json", "generation_config.json", "preprocessor_config.json", *TOKENIZER]},
    "gpt2": {"distilbert/distilgpt2": ["config.json", "generation_config.json", *TOKENIZER]},
}
GRAPHS = {
    "minilm/onnx/model.onnx": "minilm",
    "minilm/onnx/model_quantized.onnx": "minilm-quantized",
    "distilbert/onnx/model.onnx": "distilbert-script",
    "whisper/onnx/encoder_model.onnx": "whisper-encoder-script",
    "whisper/onnx/decoder_model_merged.onnx": "whisper-decoder-script",
    "gpt2/onnx/model.onnx": "gpt2-script",
}


def write_speech(models: Path, path: Path) -> None:
    samples = np.concatenate([speech(models, index) for index in (0, 1)])
    extractor = transformers.AutoFeatureExtractor.from_pretrained(WHISPER)
    features = extractor(samples, sampling_rate=16000, return_tensors="pt").input_features
    model = transformers.WhisperForConditionalGeneration.from_pretrained(WHISPER)
    tokens = list(WHISPER_PROMPT)
    while tokens[-1] != model.config.eos_token_id:
        tokens.append(int(model(features, decoder_input_ids=torch.tensor([tokens])).logits[0, -1].argmax()))
    filters = extractor.mel_filters.T.astype(np.float32)
    write_tensors(
        {"samples": samples, "filters": filters, "features": features.numpy(), "tokens": np.array(tokens)}, path
    )


if __name__ == "__main__":
    hub = Path(sys.argv[1])
    models = hub.with_name("models")
    for name, sources in SETTINGS.items():
        (hub / name / "onnx").mkdir(parents=True, exist_ok=True)
        for repository, files in sources.items():
            for file in files:
                shutil.copyfile(hf_hub_download(repository, file), hub / name / file)
    for file, model_name in GRAPHS.items():
        (hub / file).unlink(missing_ok=True)
        (hub / file).hardlink_to(models / model_name / "model.onnx")
    write_speech(models, hub / "speech.safetensors")
