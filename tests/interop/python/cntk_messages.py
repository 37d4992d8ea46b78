"""CNTK's dictionary of arrays, declared to Google's protobuf so that it does all the encoding and decoding."""

from typing import Any

import numpy as np
from arrays import Array
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

Field = descriptor_pb2.FieldDescriptorProto

# Each field is a name, a number and a type. A type in brackets is repeated.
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
        ("floats", 4, "Floats"),
        ("doubles", 5, "Doubles"),
        ("bytes", 6, "Bytes"),
        ("varints", 7, "Varints"),
    ],
    "Value": [("version", 1, "uint64"), ("value_type", 2, "uint32"), ("view", 13, "View")],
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


def new_dictionary() -> Any:
    file = descriptor_pb2.FileDescriptorProto(name="cntk.proto", syntax="proto3")
    for message_name, fields in MESSAGES.items():
        message = file.message_type.add(name=message_name)
        for name, number, spelling in fields:
            kind = spelling.strip("[]")
            label = Field.LABEL_OPTIONAL if kind == spelling else Field.LABEL_REPEATED
            field = message.field.add(name=name, number=number, label=label)
            if kind in MESSAGES:
                field.type, field.type_name = Field.TYPE_MESSAGE, f".{kind}"
            else:
                field.type = Field.Type.Value(f"TYPE_{kind.upper()}")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Dictionary"))()


def encode(arrays: dict[str, Array]) -> bytes:
    dictionary = new_dictionary()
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


def decode(data: bytes) -> dict[str, Array]:
    dictionary = new_dictionary()
    dictionary.ParseFromString(data)
    arrays = {}
    for entry in dictionary.entries:
        view = entry.value.view
        if (dictionary.version, entry.value.value_type, view.storage) != (VERSION, ARRAY_VALUE, 0):
            raise ValueError(f"{entry.key} is not a dense array")
        dtype, field = next((dtype, field) for dtype, (code, field) in ELEMENTS.items() if code == view.data_type)
        values = getattr(view, field).values
        flat = np.frombuffer(values, dtype) if field == "bytes" else np.array(list(values), dtype)
        arrays[entry.key] = flat.reshape(list(view.shape.sizes), order="F").T
    return arrays
