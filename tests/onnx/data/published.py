"""Fetches a model that is published as ONNX: published.py FOLDER"""

import json
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download

from tests.onnx.data.folders import Maker, Tensors, make, open_session
from tests.onnx.data.samples import PHONEMES, speech, token_batches


def read_json(repository: str, file: str) -> dict:
    return json.loads(Path(hf_hub_download(repository, file)).read_text(encoding="utf-8"))


def minilm(file: str, folder: Path) -> Iterator[Tensors]:
    repository = "Xenova/all-MiniLM-L6-v2"
    shutil.copyfile(hf_hub_download(repository, file), folder / "model.onnx")
    for batch in token_batches(repository):
        yield {**batch, "token_type_ids": np.zeros_like(batch["input_ids"])}


def piper(folder: Path) -> Iterator[Tensors]:
    repository, file = "rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    shutil.copyfile(hf_hub_download(repository, file), folder / "model.onnx")
    table = read_json(repository, f"{file}.json")["phoneme_id_map"]
    for phonemes in PHONEMES:
        ids = [table[symbol][0] for symbol in "_".join(f"^{phonemes}$")]
        yield {
            "input": np.array([ids], np.int64),
            "input_lengths": np.array([len(ids)], np.int64),
            # The scales of the sound's noise, of its length, and of the durations' noise.
            "scales": np.array([0, 1, 0], np.float32),
        }


def kokoro(file: str, folder: Path) -> Iterator[Tensors]:
    repository = "onnx-community/Kokoro-82M-v1.0-ONNX"
    shutil.copyfile(hf_hub_download(repository, file), folder / "model.onnx")
    vocabulary = read_json(repository, "tokenizer.json")["model"]["vocab"]
    # A seeded vector stands in for a voice file. Most seeds give shrieks, but this one has the loudness of speech.
    style = np.random.default_rng(2).normal(0, 0.2, (1, 256)).astype(np.float32)
    for phonemes in PHONEMES:
        ids = [vocabulary[symbol] for symbol in f"${phonemes}$"]
        yield {"input_ids": np.array([ids], np.int64), "style": style, "speed": np.ones(1, np.float32)}


def silero(folder: Path) -> Iterator[Tensors]:
    # Installing the package would install PyTorch.
    with tempfile.TemporaryDirectory() as downloads:
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--disable-pip-version-check", "--no-deps"]
        subprocess.run([*pip, "--dest", downloads, "silero-vad==6.3"], check=True)
        with zipfile.ZipFile(next(Path(downloads).iterdir())) as wheel:
            (folder / "model.onnx").write_bytes(wheel.read("silero_vad/data/silero_vad.onnx"))
    run = open_session(folder)
    # Each rate takes another branch. A chunk is 32 ms, after the last 4 ms of the one before.
    for rate, streams in (16000, 1), (8000, 2):
        step, context = rate * 32 // 1000, rate * 4 // 1000
        sounds = [speech(folder.parent, index, rate) for index in range(streams)]
        state = np.zeros((2, streams, 128), np.float32)
        for start in range(0, 5 * step, step):
            chunks = np.stack([sound[start : start + context + step] for sound in sounds])
            inputs = {"input": chunks, "state": state, "sr": np.array(rate, np.int64)}
            state = run(inputs)["stateN"]
        yield inputs


MAKERS: dict[str, Maker] = {
    "minilm": partial(minilm, "onnx/model.onnx"),
    "minilm-quantized": partial(minilm, "onnx/model_quantized.onnx"),
    "piper": piper,
    "kokoro": partial(kokoro, "onnx/model.onnx"),
    "kokoro-quantized": partial(kokoro, "onnx/model_quantized.onnx"),
    "silero": silero,
}

if __name__ == "__main__":
    make(MAKERS)
