"""Small tokenisers, trained on a text and saved in a model's folder."""

import io
from pathlib import Path

import sentencepiece
import tokenizers
import transformers
from tokenizers import decoders, pre_tokenizers

from tests.llm.data.references import TEXTS

SIZE = 900
THOUGHTS = ["<think>", "</think>"]

CHAT_ML = """\
{%- for message in messages %}
    {{- '<|im_start|>' + message.role + '\\n' + message.content.split('</think>')[-1] + '<|im_end|>\\n' }}
{%- endfor %}
{%- if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}
"""
INSTRUCTIONS = """\
{{ bos_token }}{% for message in messages %}
{% if message['role'] == 'user' %}[INST] {{ message['content'] | trim }} [/INST]{% else %}
{{ message['content'] + eos_token }}{% endif %}
{% endfor %}
"""


def lines_of(text: str) -> list[str]:
    """Some of the tests' texts stay unseen, so that they need tokens of single bytes."""
    return [*text.splitlines(), *TEXTS[:3] * 30, *TEXTS[5:11] * 30]


def save_byte_pairs(folder: Path, text: str) -> None:
    """Its merges cross every kind of boundary, so that each way to cut words gives other tokens."""
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = tokenizers.trainers.BpeTrainer(vocab_size=SIZE - 10, initial_alphabet=alphabet, show_progress=False)
    tokenizer.train_from_iterator(lines_of(text), trainer)
    digits = pre_tokenizers.Digits(individual_digits=True)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([digits, pre_tokenizers.ByteLevel(add_prefix_space=False)])
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(["<|endoftext|>", "<|im_start|>", "<|im_end|>"])
    tokenizer.add_tokens(THOUGHTS)
    transformers.TokenizersBackend(
        tokenizer_object=tokenizer, bos_token="<|endoftext|>", eos_token="<|im_end|>", chat_template=CHAT_ML
    ).save_pretrained(folder)


def save_pieces(folder: Path, text: str, has_space_prefix: bool) -> None:
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines_of(text)),
        model_writer=model,
        model_type="bpe",
        vocab_size=SIZE,
        byte_fallback=True,
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        allow_whitespace_only_pieces=True,
        add_dummy_prefix=has_space_prefix,
        user_defined_symbols=THOUGHTS,
        minloglevel=2,
    )
    (folder / "tokenizer.model").write_bytes(model.getvalue())
    tokenizer = transformers.LlamaTokenizer.from_pretrained(
        folder, add_prefix_space=has_space_prefix, add_bos_token=True
    )
    tokenizer.chat_template = INSTRUCTIONS
    tokenizer.save_pretrained(folder)
