"""A .ften reader that follows docs/ften.md alone. It prints the contents as JSON, with GGUF's blocks as they are."""

import json
import math
import struct
import sys
from pathlib import Path

from xxhash import xxh64_intdigest

INTEGERS = [f"{kind}{bits}" for bits in (8, 16, 32, 64) for kind in ("int", "uint")]
DTYPES = ["bool", *INTEGERS, "float16", "bfloat16", "float32", "float64", "string", "complex64", "complex128"]


class Table:
    """A FlatBuffers table, whose fields go by id."""

    def __init__(self, file: bytes, link: int) -> None:
        self.file = file
        self.start = link + self.read("I", link)

    def read(self, code: str, at: int) -> int:
        return int(struct.unpack_from("<" + code, self.file, at)[0])

    def find(self, field: int) -> int | None:
        vtable = self.start - self.read("i", self.start)
        offset = self.read("H", vtable + 4 + 2 * field) if 4 + 2 * field < self.read("H", vtable) else 0
        return self.start + offset if offset else None

    def number(self, field: int, code: str) -> int:
        at = self.find(field)
        return 0 if at is None else self.read(code, at)

    def places(self, field: int, width: int) -> range:
        """Where each element of a vector or string is."""
        at = self.find(field)
        if at is None:
            return range(0)
        at += self.read("I", at)
        return range(at + 4, at + 4 + width * self.read("I", at), width)

    def text(self, field: int) -> str:
        return bytes(self.file[at] for at in self.places(field, 1)).decode()

    def tables(self, field: int) -> list["Table"]:
        return [Table(self.file, at) for at in self.places(field, 4)]


def split_strings(data: bytes, shape: list[int]) -> list[str]:
    count = math.prod(shape)
    ends = struct.unpack_from(f"<{count}Q", data)
    return [data[8 * count :][start:end].hex() for start, end in zip((0, *ends), ends, strict=False)]


def block_values(encoding: str, block: bytes) -> list[float]:
    bits = int(encoding[-1])
    if encoding == "int8":
        (scale,), codes = struct.unpack_from("<f", block), struct.unpack_from(f"{len(block) - 4}b", block, 4)
        return [scale * code for code in codes]
    if encoding == "int4":
        (scale,), zero, packed = struct.unpack("<f", bytes(2) + block[:2]), 8, block[2:]
    else:
        (scale, zero), packed = struct.unpack_from("<fH", block), block[6:]
    return [scale * ((byte >> shift) % 2**bits - zero) for byte in packed for shift in range(0, 8, bits)]


def dequantize(encoding: str, size: int, data: bytes, shape: list[int]) -> bytes:
    """The float32 values, for any encoding but GGUF's."""
    width = math.prod(shape[1:])
    count = -(-width // size)
    step = {"int8": 4, "int4": 2}.get(encoding, 6) + size * int(encoding[-1]) // 8
    assert len(data) == shape[0] * count * step
    values = [value for at in range(0, len(data), step) for value in block_values(encoding, data[at : at + step])]
    kept = [value for at, value in enumerate(values) if at % (count * size) < width]
    return struct.pack(f"<{len(kept)}f", *kept)


def read(file: bytes) -> dict[str, object]:
    end = 4 + struct.unpack_from("<I", file)[0]
    index = Table(file, 4)
    assert file[8:12] == b"FTEN" and index.number(0, "I") in (1, 2)
    assert index.read("Q", end) == xxh64_intdigest(file[:end])
    end += 8
    tensors = {}
    for record in index.tables(1):
        offset, length, checksum = (record.number(field, "Q") for field in (4, 5, 6))
        data = file[offset : offset + length]
        assert offset == end + -end % 64 and checksum == xxh64_intdigest(data)
        end = offset + length
        dtype, shape = DTYPES[record.number(1, "B")], [record.read("Q", at) for at in record.places(2, 8)]
        quantized = {}
        if (link := record.find(7)) is not None:
            blocks = Table(file, link)
            quantized = {"encoding": (encoding := blocks.text(0))}
            if "int" in encoding:
                data = dequantize(encoding, blocks.number(1, "I"), data, shape)
        bits = split_strings(data, shape) if dtype == "string" else data.hex()
        tensors[record.text(0)] = {"dtype": dtype, "shape": shape, "hex": bits, **quantized}
    assert end == len(file)
    return {"tensors": tensors, "metadata": {record.text(0): record.text(1) for record in index.tables(2)}}


if __name__ == "__main__":
    print(json.dumps(read(Path(sys.argv[1]).read_bytes())))
