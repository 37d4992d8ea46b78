"""transformers' greedy replies from a model in float32, as `reference.json`: greedy.py FOLDER MODEL"""

import json
import sys
from pathlib import Path

import torch
import transformers

from tests.llm.data.references import tokenized

CASES = [
    ("The capital of France is", 1.0),
    ([{"role": "user", "content": "Write a haiku about whales."}], 1.0),
    ([{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Say thanks in Japanese."}], 1.3),
]
MAX_TOKENS = 40

if __name__ == "__main__":
    # The class that the folder names would build a tokeniser of its own, in place of that of tokenizer.json.
    tokenizer = transformers.TokenizersBackend.from_pretrained(sys.argv[2])
    model = transformers.AutoModelForCausalLM.from_pretrained(sys.argv[2], dtype=torch.float32)
    replies = []
    for prompt, penalty in CASES:
        if isinstance(prompt, str):
            ids = tokenizer(prompt)["input_ids"]
        else:
            ids = tokenizer.apply_chat_template(prompt, add_generation_prompt=True)["input_ids"]
        made = model.generate(torch.tensor([ids]), max_new_tokens=MAX_TOKENS, repetition_penalty=penalty)
        tokens = made[0, len(ids) :].tolist()
        text = tokenizer.decode(tokens, skip_special_tokens=True)
        options = {"maxTokens": MAX_TOKENS, "repetitionPenalty": penalty}
        replies.append({"prompt": prompt, "options": options, "tokens": tokens, "text": text})
    (Path(sys.argv[1]) / "reference.json").write_text(json.dumps({**tokenized(tokenizer), "replies": replies}))
