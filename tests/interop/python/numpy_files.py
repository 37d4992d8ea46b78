"""Prints unusual .npy and .npz files in JSON, each with what np.load makes of it."""

import io
import json
import string
import sys
import tempfile
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from arrays import TEXTS, Array, describe, sample

Case = dict[str, object]

# Valid as a bool's bytes and, in either byte order, as code points.
DATA = bytes([0, 0, 1, 0, 0, 1, 0, 0, 0, 1, 1, 0]) * 20
COMPOSITES: list[object] = [
    *["i4,f4", "i4,", "i4 , >f4 ", "float32,int", "2u1,(2,3)>i2", "u1,M8[s],a3", "2,3f4,?", "4S,2U"],
    *["1f4", "(1,)f4", "(1,1)>f4", "()f4", "(1)f4", "=1<f4", ">1<f4", "1float32", ">1float32"],
    *["3S", "2U", "(2,)S", "01f4", "i4,,f4", "i4,f4;"],
    *["f04", "f+4", "f 4", "f4 ", " f4", "<f4x", "S-1", "M8[2D]", "m8[ns]", "M8[x]", "datetime64[s]", "", "<"],
    *[("f4", 1), ("f4", ()), ("f4", [1]), ("S", 3), ("U", 2), (("i2", 1), 1), ("f4",), ("i2,u1", (1,)), None, b"f4"],
    [["a", "f4"], ("b", "S", 2), ("c", "i2", 2), ("", "f4", 2), ((1.5, "d"), "u1"), ("", "u1")],
    [("a", "f4", None)],
    [("a", "f4", True)],
    {"names": ["a"], "formats": ["f4"]},
]


def columns(array: Array, name: str) -> Iterator[tuple[str, Array]]:
    if array.dtype.names is None or array.dtype.hasobject:
        yield name, array
    else:
        for field in array.dtype.names:
            yield from columns(array[field], ".".join(filter(None, [name, field])))


def case(label: str, file: bytes, arrays: dict[str, Array | bytes] | None) -> Case:
    """Without arrays, the file is one that NumPy refuses."""
    tensors, skipped = {}, []
    for key, array in (arrays or {}).items():
        for name, each in [(key, array)] if isinstance(array, bytes) else columns(array, key):
            if isinstance(each, bytes) or each.dtype.char in "gGMmOVT":
                skipped.append(name)
            else:
                tensors[name] = describe(each)
    return {"label": label, "hex": file.hex(), "tensors": tensors, "skipped": skipped}


def npy_of(descr: object, is_fortran: bool = False) -> bytes:
    header = repr({"descr": descr, "fortran_order": is_fortran, "shape": (2, 2)}).encode()
    return b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header + DATA


def spellings() -> Iterator[Case]:
    letters = {*"".join(map(str, np.typecodes.values())), *string.ascii_letters, *map(chr, range(25))}
    sized = {f"{letter}{size}" for letter in "?abBcdfiMOSuUV" for size in (0, 1, 2, 4, 8, 16, 32)}
    plain = sorted({*np.sctypeDict, *letters, *sized})
    for descr in [*(order + each for each in plain for order in ("", "<", ">", "=", "|")), *COMPOSITES]:
        file = npy_of(descr)
        try:
            array = np.load(io.BytesIO(file))
        except (ValueError, SyntaxError, IndexError):
            yield case(repr(descr), file, None)
        else:
            yield case(repr(descr), file, {"": array})
    # np.load takes items that are subarrays only when it maps the file.
    with tempfile.TemporaryDirectory() as folder:
        for descr in ["(2,)f4", ("<i2", (2, 3)), (("u1", 2), 3), ("i2,u1", 2)]:
            for is_fortran in (False, True):
                (path := Path(folder) / "mapped.npy").write_bytes(file := npy_of(descr, is_fortran))
                yield case(repr(descr), file, {"": np.array(np.load(path, mmap_mode="r"))})


def records() -> Iterator[Array]:
    inner = [("id", ">u2"), ("at", "<f8", (2,)), ("tag", "S3")]
    layouts: list[Any] = [
        [("i", "<i4"), ("x", "<f4")],
        [(("Title", "größe"), ">c8"), ("it's \"\\\n\x80", "<f2", (2, 3)), ("when", "M8[s]"), ("g", "g"), ("v", "V3")],
        [("a", "u1"), ("p", inner, (2, 2)), ("日本", [("q", inner)]), ("none", "f4", (0,))],
        {"names": ["a", "b"], "formats": ["<i2", ">i8"], "offsets": [3, 9], "itemsize": 23},
    ]
    for layout in layouts:
        for dtype in (np.dtype(layout), np.dtype(layout, align=isinstance(layout, list))):
            for shape in [(), (0, 2), (5,), (2, 3, 4)]:
                array = np.ndarray(shape, dtype, sample("uint8", (24 * dtype.itemsize,)).data)
                yield from (array, array.copy(order="F"))
    yield np.rec.fromarrays([TEXTS, TEXTS, TEXTS == ""], np.dtype("<U5,>U9,?"))


def saved(*arrays: Array) -> bytes:
    file = io.BytesIO()
    for array in arrays:
        np.save(file, array)
    return file.getvalue()


def archive_case(label: str, file: bytes) -> Case:
    archive = np.load(io.BytesIO(file), allow_pickle=True)
    # Beside w, NumPy lists w.npy as w too, but gives it only by its whole name.
    keys = [*archive.files, *(name for name in archive.zip.namelist() if name[:-4] in archive.zip.namelist())]
    return case(label, file, {key: archive[key] for key in keys})


def contents() -> Iterator[Case]:
    arrays = list(records())
    for array in arrays:
        yield case(str(array.dtype), file := saved(array), {"": np.load(io.BytesIO(file))})

    a, objects = sample("float32", (2, 3)), np.array(None)
    mixed = [a, *arrays[4::9], np.array(["2020-01-01"], "M8[D]"), TEXTS, a.T, objects]
    stream = io.BytesIO(file := saved(*mixed))
    yield case("several", file, {f"arr_{index}": np.load(stream, allow_pickle=True) for index in range(len(mixed))})
    for save in (np.savez, np.savez_compressed):
        save(stream := io.BytesIO(), *mixed)
        yield archive_case(save.__name__, stream.getvalue())

    for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        with zipfile.ZipFile(stream := io.BytesIO(), "w", method) as archive:
            for index, name in enumerate(["twice.npy", "bare", "w.npy", "w", "twice.npy"]):
                archive.writestr(name, saved(sample("int16", (index + 1,))) + bytes(index))
            archive.writestr("notes.txt", "hello")
            archive.writestr("text.npy", "hello")
        yield archive_case("by hand", stream.getvalue())


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(json.dumps(list({"spellings": spellings, "contents": contents}[sys.argv[1]]())))
