"""Real text and speech for the models."""

from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from tests.onnx.data.folders import Tensors, read_sets

SENTENCES = (Path(__file__).parents[2] / "models" / "sentences.txt").read_text(encoding="utf-8").splitlines()
# "The quick brown fox jumps over the lazy dog." and "Hello world.", as eSpeak pronounces them.
PHONEMES = ["ðə kwˈɪk bɹˈaʊn fˈɑːks dʒˈʌmps ˌoʊvɚ ðə lˈeɪzi dˈɑːɡ.", "həlˈoʊ wˈɜːld."]
PIPER_RATE = 22050


def token_batches(repository: str) -> list[Tensors]:
    """One passage of 128 tokens, and three sentences padded to the longest."""
    tokenizer = Tokenizer.from_file(hf_hub_download(repository, "tokenizer.json"))
    tokenizer.enable_truncation(128)
    tokenizer.enable_padding()
    batches = [tokenizer.encode_batch(texts) for texts in ([" ".join(SENTENCES)], SENTENCES[:3])]
    return [
        {
            "input_ids": np.array([row.ids for row in rows], np.int64),
            "attention_mask": np.array([row.attention_mask for row in rows], np.int64),
        }
        for rows in batches
    ]


def speech(models: Path, index: int, rate: int = 16000) -> np.ndarray:
    """What the Piper voice made of `PHONEMES[index]`, resampled."""
    samples = read_sets(models / "piper", "outputs")[index]["output"].ravel()
    length = len(samples) * rate // PIPER_RATE
    return (np.fft.irfft(np.fft.rfft(samples), length) * length / len(samples)).astype(np.float32)
