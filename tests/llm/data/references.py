"""What transformers makes of the tests' texts."""

import json
from pathlib import Path
from typing import Any

TEXTS: list[str] = json.loads((Path(__file__).parents[1] / "texts.json").read_text(encoding="utf-8"))
CHAT = [
    {"role": "user", "content": " What is <b>2 + 2</b>?\n"},
    {"role": "assistant", "content": "<think>Easy.</think> Four."},
    {"role": "user", "content": "Et en français ? 🙂"},
]


def tokenized(tokenizer: Any) -> dict[str, Any]:
    chat = tokenizer.apply_chat_template(CHAT, add_generation_prompt=True)["input_ids"]
    return {"texts": [tokenizer.backend_tokenizer.encode(text).ids for text in TEXTS], "messages": CHAT, "chat": chat}
