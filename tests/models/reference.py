"""Writes PyTorch's answers for a model: reference.py NAME MODEL_FOLDER OUTPUT_FOLDER [PHOTO_FOLDER]"""

import json
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file

SENTENCES = Path(__file__).with_name("sentences.txt").read_text(encoding="utf-8").splitlines()
PROMPTS = ["The", "Once upon a time, in a small village,", "def fibonacci(n):", "Café prices in Zürich", SENTENCES[3]]
PHOTOS = ["astronaut.png", "chelsea.png", "coffee.png", "motorcycle_left.png", "rocket.jpg"]

Answers = tuple[dict[str, object], dict[str, torch.Tensor]]


def minilm(folder: str) -> Answers:
    from transformers import AutoModel, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(folder), AutoModel.from_pretrained(folder).eval()
    # Runs of sentences give many lengths, and the last one is past the limit.
    runs = [SENTENCES[start : start * 2] for start in range(2, 21)] + [SENTENCES]
    sentences = SENTENCES + [" ".join(run) for run in runs]
    ids = tokenizer(sentences, truncation=True, max_length=256).input_ids
    means = torch.cat([model(torch.tensor([row])).last_hidden_state.mean(dim=1) for row in ids])
    return {"sentences": sentences, "ids": ids}, {"embeddings": torch.nn.functional.normalize(means)}


def resnet(folder: str, photo_folder: str) -> Answers:
    import timm
    from PIL import Image

    model = timm.create_model("resnet18.a1_in1k", checkpoint_path=f"{folder}/model.safetensors").eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    paths = [str(Path(photo_folder, name)) for name in PHOTOS]
    photos = [Image.open(path).convert("RGB") for path in paths]
    inputs = torch.stack([transform(photo) for photo in photos])
    pixels = {f"photo{index}": torch.from_numpy(np.array(photo)) for index, photo in enumerate(photos)}
    return {"photos": paths}, {"inputs": inputs, "logits": model(inputs), **pixels}


def gpt2(folder: str) -> Answers:
    from transformers import AutoModelForCausalLM, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(folder), AutoModelForCausalLM.from_pretrained(folder).eval()
    cases = []
    for prompt in PROMPTS:
        ids = tokenizer(prompt).input_ids
        greedy: list[int] = []
        while len(greedy) < 32:
            greedy.append(int(model(torch.tensor([ids + greedy])).logits[0, -1].argmax()))
        cases.append({"prompt": prompt, "ids": ids, "greedy": greedy})
    passage = torch.tensor([tokenizer(" ".join(SENTENCES[:22])).input_ids])
    output = model(passage, labels=passage)
    scored = {
        "ids": passage[0].tolist(),
        "likeliest": output.logits[0].argmax(dim=-1).tolist(),
        "perplexity": float(output.loss.exp()),
    }
    return {"cases": cases, "passage": scored}, {"passageLogits": output.logits[0, -1].clone()}


if __name__ == "__main__":
    name, model_folder, output_folder, *rest = sys.argv[1:]
    references: dict[str, Callable[..., Answers]] = {"minilm": minilm, "resnet": resnet, "gpt2": gpt2}
    with torch.no_grad():
        facts, tensors = references[name](model_folder, *rest)
    Path(output_folder, f"{name}.json").write_text(json.dumps({"folder": model_folder, **facts}))
    save_file(tensors, Path(output_folder, f"{name}.safetensors"))
