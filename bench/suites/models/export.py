"""Exports a model for onnxruntime-web: export.py resnet|gpt2 FOLDER OUTPUT.onnx"""

import sys

import timm
import torch
from transformers import GPT2LMHeadModel


class Gpt2Step(torch.nn.Module):
    """One token's pass over a cache of keys and values, with no mask, since it sees all the past."""

    def __init__(self, folder: str) -> None:
        super().__init__()
        self.model = GPT2LMHeadModel.from_pretrained(folder)

    def forward(self, token: torch.Tensor, position: torch.Tensor, *past: torch.Tensor) -> tuple[torch.Tensor, ...]:
        body = self.model.transformer
        x = body.wte(token) + body.wpe(position)
        present = []
        for index, block in enumerate(body.h):
            parts = block.attn.c_attn(block.ln_1(x)).split(768, dim=2)
            query, key, value = (part.reshape(1, 12, 1, 64) for part in parts)
            keys = torch.cat([past[2 * index], key], dim=2)
            values = torch.cat([past[2 * index + 1], value], dim=2)
            present += [keys, values]
            context = torch.softmax(query @ keys.transpose(2, 3) / 8, dim=-1) @ values
            x = x + block.attn.c_proj(context.reshape(1, 1, 768))
            x = x + block.mlp(block.ln_2(x))
        return (self.model.lm_head(body.ln_f(x)), *present)


def export_gpt2(folder: str, path: str) -> None:
    past = [f"past_{index}" for index in range(12)]
    present = [f"present_{index}" for index in range(12)]
    token, position = torch.tensor([[1]]), torch.tensor([[3]])
    torch.onnx.export(
        Gpt2Step(folder).eval(),
        (token, position, *(torch.zeros(1, 12, 3, 64) for _ in past)),
        path,
        input_names=["token", "position", *past],
        output_names=["logits", *present],
        dynamic_axes={name: {2: "before"} for name in past} | {name: {2: "after"} for name in present},
        dynamo=False,
    )


def export_resnet(folder: str, path: str) -> None:
    model = timm.create_model("resnet18", checkpoint_path=f"{folder}/model.safetensors").eval()
    torch.onnx.export(model, (torch.zeros(1, 3, 224, 224),), path, input_names=["image"], dynamo=False)


if __name__ == "__main__":
    {"resnet": export_resnet, "gpt2": export_gpt2}[sys.argv[1]](sys.argv[2], sys.argv[3])
