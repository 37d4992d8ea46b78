"""`cntk_encodings.py COUNT` prints in JSON oddly encoded CNTK files, and what Google's parser finds in each."""

import json
import math
import random
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from arrays import Description, describe
from cntk_messages import ELEMENTS, MESSAGES, array_of, dictionary_class

VARINT, FIXED_64, DELIMITED, GROUP_START, GROUP_END, FIXED_32 = range(6)
WIRE_TYPES = {"float": FIXED_32, "double": FIXED_64, "string": DELIMITED, "bytes": DELIMITED}
LISTS = {"floats": "<f4", "doubles": "<f8", "bytes": "i1", "varints": "<i2"}
MODEL = "CompositeFunction"

Fields = list[bytes]


def declared(message: str, name: str) -> tuple[int, str]:
    """A field's number and type."""
    return next((number, spelling.strip("[]|")) for each, number, spelling in MESSAGES[message] if each == name)


def wire_type(kind: str) -> int:
    return DELIMITED if kind in MESSAGES else WIRE_TYPES.get(kind, VARINT)


class Scrambler:
    """Makes random messages, each as a list of encoded fields. It does not track what they come to hold."""

    def __init__(self, seed: int, has_maps: bool) -> None:
        self.random = random.Random(seed)
        self.has_maps = has_maps

    def some(self, make: Callable[[], Fields], most: int) -> Fields:
        return [field for _ in range(self.random.randint(0, most)) for field in make()]

    def varint(self, value: int, longest: int = 10) -> bytes:
        length = max(math.ceil(value.bit_length() / 7), 1)
        if self.random.random() < 0.15:
            length = self.random.randint(length, longest)
        return bytes(value >> 7 * index & 0x7F | (0x80 if index < length - 1 else 0) for index in range(length))

    def varint32(self, value: int) -> bytes:
        return self.varint(value | self.random.choice([0, 0, self.random.getrandbits(32)]) << 32)

    def field(self, number: int, wire: int, value: bytes) -> bytes:
        length = self.varint(len(value), 5) if wire == DELIMITED else b""
        return self.varint(number * 8 + wire, 5) + length + value

    def named(self, message: str, name: str, value: bytes) -> bytes:
        number, kind = declared(message, name)
        return self.field(number, wire_type(kind), value)

    def noise(self, number: int, wire: int) -> bytes:
        if wire == GROUP_START:
            inside = self.some(lambda: [self.noise(self.random.randint(1, 13), self.any_wire_type())], 2)
            return self.field(number, wire, b"".join(inside)) + self.field(number, GROUP_END, b"")
        if wire == VARINT:
            return self.field(number, wire, self.varint(self.random.getrandbits(self.random.choice([1, 64]))))
        return self.field(number, wire, self.random.randbytes({FIXED_32: 4, FIXED_64: 8}.get(wire, 3)))

    def any_wire_type(self) -> int:
        return self.random.choice([VARINT, FIXED_64, DELIMITED, GROUP_START, FIXED_32])

    def unknown(self, message: str) -> Fields:
        """A field with another number, or with a known number and the wrong wire type."""
        # Google's Python parser sets a map's entry aside if it has an unknown field, so only lists get those.
        if message == "Entry" and self.has_maps:
            return []
        number = self.random.choice([*(known for _, known, _ in MESSAGES[message]), 14, 2**29 - 1])
        wire = self.any_wire_type()
        for _, known, spelling in MESSAGES[message]:
            is_packed = spelling.startswith("[") and wire == DELIMITED
            if number == known and (is_packed or wire == wire_type(spelling.strip("[]|"))):
                return []
        return [self.noise(number, wire)]

    def mixed(self, message: str, *sequences: Fields) -> Fields:
        """Interleaves the sequences and some unknown fields, keeping the order within each."""
        everything = [*sequences, self.some(lambda: self.unknown(message), 2)]
        turns = [fields for sequence in everything for fields in [iter(sequence)] * len(sequence)]
        self.random.shuffle(turns)
        return [next(fields) for fields in turns]

    def cut(self, items: Fields) -> list[Fields]:
        cuts = sorted(self.random.randint(0, len(items)) for _ in range(self.random.choice([0, 0, 1, 3])))
        return [items[start:end] for start, end in zip([0, *cuts], [*cuts, len(items)], strict=True)]

    def embedded(self, message: str, name: str, fields: Fields) -> Fields:
        return [self.named(message, name, b"".join(part)) for part in self.cut(fields)]

    def numbers(self, message: str, values: Fields) -> Fields:
        name = MESSAGES[message][0][0]
        fields = []
        for run in self.cut(values):
            unpacked = [self.named(message, name, value) for value in run]
            fields += self.random.choice([unpacked, [self.field(1, DELIMITED, b"".join(run))]])
        return self.mixed(message, fields)

    def values(self, name: str, count: int) -> Fields:
        """A list of an array. Its floats are exact in float16, since CNTK stores that as float32."""
        scale = {"floats": 1 / 8, "doubles": math.pi, "bytes": 1, "varints": 255}[name]
        values = np.array([self.random.randint(-128, 127) * scale for _ in range(count)], LISTS[name])
        if name == "bytes":
            replaced = self.some(lambda: [self.named("Bytes", "values", b"old")], 1)
            fields = self.mixed("Bytes", [*replaced, self.named("Bytes", "values", values.tobytes())])
        elif name == "varints":
            fields = self.numbers("Varints", [self.varint32(value << 1 ^ value >> 31) for value in values.tolist()])
        else:
            fields = self.numbers(name.title(), [value.tobytes() for value in values])
        return self.embedded("View", name, fields)

    def view(self) -> Fields:
        code, name = self.random.choice(list(ELEMENTS.values()))
        sizes = self.random.choice([[], [0], [1], [2, 3], [3, 1, 2], [20]])
        other = self.random.choice([each for each in LISTS if each != name])
        replaced = self.some(lambda: self.values(name, 2) + self.values(other, 1), 1)

        def lastly(field: str, value: int) -> Fields:
            return [self.named("View", field, self.varint32(each)) for each in (1, value)]

        return self.mixed(
            "View",
            lastly("data_type", code),
            self.some(lambda: lastly("storage", 0), 1),
            self.embedded("View", "shape", self.numbers("Shape", [self.varint(size) for size in sizes])),
            replaced + self.values(name, math.prod(sizes)),
        )

    def text(self, *choices: str) -> Fields:
        return [self.named("Value", "text", self.random.choice(choices).encode())]

    def plain(self) -> Fields:
        """A member that holds no array."""
        name = self.random.choice(["flag", "integer", "size", "single", "double", "text", "shape", "axis"])
        number, kind = declared("Value", name)
        wire = wire_type(kind)
        return [self.field(number, wire, b"") if wire == DELIMITED else self.noise(number, wire)]

    def vector(self, items: list[Fields]) -> Fields:
        fields = [self.named("Vector", "items", b"".join(self.mixed("Value", item))) for item in items]
        return self.embedded("Value", "vector", self.mixed("Vector", fields))

    def array(self) -> Fields:
        return self.embedded("Value", "view", self.view())

    def members(self, depth: int) -> Fields:
        """No array follows another, since their values would not fit the merged shape."""
        fields: Fields = []
        kind = ""
        for _ in range(self.random.choice([1, 1, 2, 3])):
            kinds = ["plain", *(["array"] * 3 if kind != "array" else []), *(["vector", "dictionary"] * depth)]
            kind = self.random.choice(kinds)
            if kind == "vector":
                fields += self.vector([self.members(depth - 1) for _ in range(self.random.randint(0, 2))])
            elif kind == "dictionary":
                fields += self.embedded("Value", "dictionary", self.dictionary(depth - 1))
            else:
                fields += self.array() if kind == "array" else self.plain()
        return fields

    def entry(self, key: str, members: Fields) -> Fields:
        keys = [self.named("Entry", "key", each.encode()) for each in self.random.choice([[key], ["a", key]])]
        fields = self.mixed("Entry", keys, self.embedded("Entry", "value", self.mixed("Value", members)))
        return [self.named("Dictionary", "entries", b"".join(fields))]

    def dictionary(self, depth: int) -> Fields:
        entries = self.some(lambda: self.entry(self.random.choice("abé"), self.members(depth)), 4)
        return self.mixed("Dictionary", [self.named("Dictionary", "version", self.varint(2))], entries)

    def setting(self, key: str, make: Callable[[], Fields]) -> Fields:
        """Entries with one key, whose values are mostly of the right kind."""
        return self.some(lambda: self.entry(key, self.some(make, 2) + self.random.choice([[], [], self.other()])), 3)

    def other(self) -> Fields:
        return [self.noise(declared("Value", "size")[0], VARINT)]

    def variable(self, index: int) -> Fields:
        fields = self.mixed(
            "Dictionary",
            self.setting("uid", lambda: self.text(f"Parameter{index}", f"Constant{index}")),
            self.setting("name", lambda: self.text("W", f"b{index}")),
            self.setting("needs_gradient", lambda: [self.noise(declared("Value", "flag")[0], VARINT)]),
            self.some(lambda: self.entry("value", self.members(0)), 3),
        )
        return self.embedded("Value", "dictionary", fields)

    def model(self) -> Fields:
        inputs = self.entry("inputs", self.vector([self.variable(index) for index in range(3)]))
        types = self.entry("type", self.text(MODEL)) + self.setting("type", lambda: self.text(MODEL, MODEL, "Other"))
        return self.mixed("Dictionary", types, inputs, self.entry("attribute", self.array()))


def entries_of(dictionary: Any) -> dict[str, Any]:
    entries = dictionary.entries
    return dict(entries) if hasattr(entries, "keys") else {entry.key: entry.value for entry in entries}


def views_in(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    if value.HasField("view"):
        yield path, value.view
    for step, inner in [*enumerate(value.vector.items), *entries_of(value.dictionary).items()]:
        yield from views_in(inner, f"{path}/{step}")


def tensor_of(view: Any, needs_gradient: bool = False) -> Description:
    array = array_of(view)
    return {**describe(array), "requiresGrad": needs_gradient and array.dtype.kind == "f"}


def variables_in(inputs: Any) -> dict[str, Description]:
    """Named as docs/files.md says."""
    listed = enumerate(entries_of(item.dictionary) for item in inputs.vector.items)
    variables = {index: each for index, each in listed if "value" in each and each["value"].HasField("view")}

    def text_of(variable: dict[str, Any], key: str) -> str:
        return str(variable[key].text) if key in variable else ""

    names = [text_of(variable, "name") for variable in variables.values()]
    tensors = {}
    for (index, variable), name in zip(variables.items(), names, strict=True):
        own = name if name and names.count(name) == 1 else text_of(variable, "uid")
        needs_gradient = bool(own) and "needs_gradient" in variable and variable["needs_gradient"].flag
        tensors[own or f"inputs/{index}/value"] = tensor_of(variable["value"].view, needs_gradient)
    return tensors


def parse(file: bytes, has_maps: bool) -> dict[str, Description]:
    root = entries_of(dictionary_class(has_maps).FromString(file))
    if "type" in root and root["type"].text == MODEL:
        return variables_in(root["inputs"])
    return {path: tensor_of(view) for key, value in root.items() for path, view in views_in(value, key)}


def case(seed: int) -> dict[str, object]:
    has_maps = seed % 2 == 0
    scrambler = Scrambler(seed, has_maps)
    file = b"".join(scrambler.model() if seed % 3 == 0 else scrambler.dictionary(2))
    # A version and then an unknown field are the signature of ONNX.
    if file.startswith(b"\x08"):
        file = scrambler.noise(14, VARINT) + file
    return {"seed": seed, "hex": file.hex(), "tensors": parse(file, has_maps)}


if __name__ == "__main__":
    print(json.dumps([case(seed) for seed in range(int(sys.argv[1]))]))
