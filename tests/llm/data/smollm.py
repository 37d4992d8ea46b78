"""SmolLM2-135M-Instruct as a Hub folder, `hub`, and as `F16.gguf`: smollm.py FOLDER"""

import sys
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download

from tests.llm.data.convert import convert

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
FILES = ["config.json", "generation_config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    (folder / "hub").mkdir()
    for file in FILES:
        (folder / "hub" / file).symlink_to(Path(hf_hub_download(REPOSITORY, file)).resolve())
    convert(folder / "hub", folder / "F16.gguf", np.float16)
