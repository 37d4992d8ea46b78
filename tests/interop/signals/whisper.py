"""Writes signals, transformers' Whisper features of them, and its mel filters, to the .npz file that is named."""

import sys

import numpy as np
from transformers import WhisperFeatureExtractor
from transformers.audio_utils import mel_filter_bank

RATE = 16000
time = np.arange(30 * RATE) / RATE
noise = np.random.default_rng(0).standard_normal(time.size)

# A voice whose pitch wanders, with syllables, pauses and breath.
phase = 2 * np.pi * np.cumsum(140 + 40 * np.sin(2 * np.pi * 0.7 * time)) / RATE
voice = np.sum([np.sin(harmonic * phase) / harmonic**1.5 for harmonic in range(1, 30)], axis=0)
syllables = np.maximum(np.sin(2 * np.pi * 2.3 * time), 0) ** 2

SIGNALS = {
    "speech": 0.3 * syllables * (voice + 0.02 * noise),
    "quiet": 1e-4 * (voice + 0.1 * noise),
    "tone": 0.5 * np.sin(2 * np.pi * 443 * time),
    "sweep": 0.9 * np.sin(2 * np.pi * 130 * time**2),
    "short": 0.2 * voice[:20011],
}

arrays = {name: signal.astype(np.float32) for name, signal in SIGNALS.items()}
for mels in (80, 128):
    extractor = WhisperFeatureExtractor(feature_size=mels)
    for name in SIGNALS:
        arrays[f"{name} {mels}"] = extractor(arrays[name], sampling_rate=RATE).input_features[0]
for scale in ("htk", "slaney"):
    for norm in (None, "slaney"):
        arrays[f"{scale} {norm or 'null'}"] = mel_filter_bank(257, 40, 60, 9000, 22050, norm, scale).T
np.savez(sys.argv[1], allow_pickle=False, **arrays)
