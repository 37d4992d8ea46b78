"""CNTK's dictionary of arrays, declared to Google's protobuf so that it does all the encoding and decoding."""

from functools import cache
from typing import Any

import numpy as np
from arrays import Array
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

Field = descriptor_pb2.FieldDescriptorProto

# Each field is a name, a number and a type. A type in brackets is repeated, and one after a bar is in the oneof.
MESSAGES = {
    "Shape": [("sizes", 1, "[uint64]")],
    "Floats": [("values", 1, "[float]")],
    "Doubles": [("values", 1, "[double]")],
    "Bytes": [("values", 1, "bytes")],
    "Varints": [("values", 1, "[sint32]")],
    "View": [
        ("data_type", 1, "uint32"),
        ("storage", 2, "uint32"),
        ("shape", 3, "Shape"),
        ("floats", 4, "|Floats"),
        ("doubles", 5, "|Doubles"),
        ("bytes", 6, "|Bytes"),
        ("varints", 7, "|Varints"),
    ],
    "Axis": [("index", 1, "int32"), ("name", 2, "string"), ("is_ordered", 3, "bool")],
    "Vector": [("items", 1, "[Value]")],
    "Value": [
        ("version", 1, "uint64"),
        ("value_type", 2, "uint32"),
        ("flag", 3, "|bool"),
        ("integer", 4, "|int32"),
        ("size", 5, "|uint64"),
        ("single", 6, "|float"),
        ("double", 7, "|double"),
        ("text", 8, "|string"),
        ("shape", 9, "|Shape"),
        ("axis", 10, "|Axis"),
        ("vector", 11, "|Vector"),
        ("dictionary", 12, "|Dictionary"),
        ("view", 13, "|View"),
    ],
    "Entry": [("key", 1, "string"), ("value", 2, "Value")],
    "Dictionary": [("version", 1, "uint64"), ("entries", 2, "[Entry]")],
}
ELEMENTS = {
    "float32": (1, "floats"),
    "float64": (2, "doubles"),
    "float16": (4, "floats"),
    "int8": (5, "bytes"),
    "int16": (6, "varints"),
}
VERSION, ARRAY_VALUE = 2, 11


@cache
def dictionary_class(has_maps: bool = False) -> Any:
    """Entries are a list, which keeps their order, or else the map that CNTK declares."""
    file = descriptor_pb2.FileDescriptorProto(name="cntk.proto", syntax="proto3")
    for message_name, fields in MESSAGES.items():
        message = file.message_type.add(name=message_name)
        for name, number, spelling in fields:
            kind = spelling.strip("[]|")
            label = Field.LABEL_REPEATED if spelling.startswith("[") else Field.LABEL_OPTIONAL
            field = message.field.add(name=name, number=number, label=label)
            if spelling.startswith("|"):
                field.oneof_index = 0
            if kind in MESSAGES:
                field.type, field.type_name = Field.TYPE_MESSAGE, f".{kind}"
            else:
                field.type = Field.Type.Value(f"TYPE_{kind.upper()}")
        if any(field.HasField("oneof_index") for field in message.field):
            message.oneof_decl.add(name="member")
        if has_maps and message_name == "Entry":
            message.options.map_entry = True
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Dictionary"))


def encode(arrays: dict[str, Array]) -> bytes:
    dictionary = dictionary_class()()
    dictionary.version = VERSION
    for name, array in arrays.items():
        value = dictionary.entries.add(key=name).value
        value.version, value.value_type = VERSION, ARRAY_VALUE
        value.view.data_type, field = ELEMENTS[array.dtype.name]
        value.view.shape.sizes.extend(reversed(array.shape))
        if field == "bytes":
            value.view.bytes.values = array.tobytes()
        else:
            getattr(value.view, field).values.extend(array.ravel().tolist())
    return bytes(dictionary.SerializeToString())


def array_of(view: Any) -> Array:
    dtype, field = next((dtype, field) for dtype, (code, field) in ELEMENTS.items() if code == view.data_type)
    values = getattr(view, field).values
    flat = np.frombuffer(values, dtype) if field == "bytes" else np.array(list(values), dtype)
    return flat.reshape(list(view.shape.sizes), order="F").T


def decode(data: bytes) -> dict[str, Array]:
    dictionary = dictionary_class()()
    dictionary.ParseFromString(data)
    arrays = {}
    for entry in dictionary.entries:
        view = entry.value.view
        if (dictionary.version, entry.value.value_type, view.storage) != (VERSION, ARRAY_VALUE, 0):
            raise ValueError(f"{entry.key} is not a dense array")
        arrays[entry.key] = array_of(view)
    return arrays
