"""Exports a model of images or text, into a folder named MODEL-EXPORTER: encoders.py FOLDER"""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import timm
import transformers
from PIL import Image

from tests.onnx.data.exporting import Program, export
from tests.onnx.data.folders import Tensors, make
from tests.onnx.data.samples import token_batches

PHOTOS = ["chelsea.png", "coffee.png", "astronaut.png", "motorcycle_left.png", "rocket.jpg"]
IMAGE_AXES = {0: "batch", 2: "height", 3: "width"}
BATCH = {0: "batch"}

# A program, and the inputs to try it on.
Plan = tuple[Program, list[Tensors]]


def photos(names: list[str], height: int, width: int) -> Tensors:
    images = [Image.open(Path(os.environ["FLATTENSOR_PHOTOS"], name)).convert("RGB") for name in names]
    pixels = np.stack([np.array(image.resize((width, height))) for image in images]) / 255
    normalised = (pixels - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    return {"pixel_values": np.ascontiguousarray(normalised.transpose(0, 3, 1, 2), np.float32)}


def convolutional(name: str) -> Plan:
    model = timm.create_model(name, pretrained=True)
    inputs = [photos(PHOTOS[:1], 224, 224), photos(PHOTOS[1:], 160, 203)]
    axes = {"pixel_values": IMAGE_AXES, "logits": BATCH}
    return Program(model, lambda pixel_values: [model(pixel_values)], inputs[1], ["logits"], axes), inputs


def vit() -> Plan:
    model = transformers.AutoModelForImageClassification.from_pretrained("google/vit-base-patch16-224")
    inputs = [photos(PHOTOS[:1], 224, 224), photos(PHOTOS[1:3], 224, 224)]
    axes = {"pixel_values": BATCH, "logits": BATCH}
    return Program(model, lambda **named: model(**named)[:1], inputs[1], ["logits"], axes), inputs


def detr() -> Plan:
    model = transformers.AutoModelForObjectDetection.from_pretrained("facebook/detr-resnet-50")
    inputs = [photos(PHOTOS[:1], 480, 640), photos(PHOTOS[1:3], 250, 333)]
    axes = {"pixel_values": IMAGE_AXES, "logits": BATCH, "pred_boxes": BATCH}
    return Program(model, lambda **named: model(**named)[:2], inputs[1], ["logits", "pred_boxes"], axes), inputs


def distilbert() -> Plan:
    repository = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    model = transformers.AutoModelForSequenceClassification.from_pretrained(repository)
    inputs = token_batches("distilbert/distilbert-base-uncased")
    axes = {name: {0: "batch", 1: "length"} for name in inputs[0]} | {"logits": BATCH}
    return Program(model, lambda **named: model(**named)[:1], inputs[1], ["logits"], axes), inputs


PLANS: dict[str, Callable[[], Plan]] = {
    "resnet18": partial(convolutional, "resnet18.a1_in1k"),
    "resnet50": partial(convolutional, "resnet50.a1_in1k"),
    "mobilenetv2": partial(convolutional, "mobilenetv2_100.ra_in1k"),
    "mobilenetv3": partial(convolutional, "mobilenetv3_large_100.ra_in1k"),
    "vit": vit,
    "detr": detr,
    "distilbert": distilbert,
}


def exported(name: str, exporter: str, folder: Path) -> Iterator[Tensors]:
    program, inputs = PLANS[name]()
    export(program, exporter, folder / "model.onnx")
    yield from inputs


if __name__ == "__main__":
    make({f"{name}-{how}": partial(exported, name, how) for name in PLANS for how in ("script", "dynamo")})
