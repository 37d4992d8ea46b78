"""`files.py write FOLDER` fills a folder with files. It and `files.py read FOLDER` print in JSON what each holds."""

import io
import json
import sys
import zipfile
from pathlib import Path
from unittest import mock

import cntk_messages
import numpy as np
import safetensors
import safetensors.numpy
from arrays import NUMERIC, TEXTS, Array, Description, describe, sample

SAFETENSORS_KINDS = {"BOOL": "bool", "BF": "bfloat", "C": "complex", "F": "float", "I": "int", "U": "uint"}


class Pipe(io.BytesIO):
    """Makes zipfile put each member's sizes after its data."""

    def seek(self, *_: int) -> int:
        raise OSError


def write_npy(folder: Path, arrays: dict[str, Array]) -> dict[str, dict[str, Array]]:
    files = {}
    for index, (name, array) in enumerate(arrays.items()):
        swapped = array.byteswap().view(array.dtype.newbyteorder())
        variants = {"c": array, "fortran": array.copy(order="F"), "big": swapped, "both": swapped.copy(order="F")}
        for step, (variant, stored) in enumerate(variants.items()):
            path = folder / f"{name}-{variant}.npy"
            with path.open("wb") as file:
                np.lib.format.write_array(file, stored, version=(1 + (index + step) % 3, 0))
            files[path.name] = {"": array}
    return files


def write(folder: Path) -> dict[str, dict[str, Array]]:
    numbers = {dtype: sample(dtype, (2, 3, 4)) for dtype in [*NUMERIC, "bool", "complex64"]}
    numbers |= {"scalar": sample("float64", ()), "empty": sample("int16", (2, 0)), "größe": sample("uint8", (300, 500))}
    arrays = {
        **numbers,
        "complex128": sample("complex128", (3, 2)),
        "text": TEXTS,
        "bytes": np.array([b"\xff\0a", b""]),
        "ramp": np.arange(100_000) % 1000,
    }
    files = write_npy(folder, arrays)

    np.savez(folder / "stored.npz", **arrays)
    np.savez_compressed(folder / "deflated.npz", **arrays)
    np.savez_compressed(pipe := Pipe(), **arrays)
    (folder / "streamed.npz").write_bytes(pipe.getvalue())
    with mock.patch.object(zipfile, "ZIP64_LIMIT", 100):
        np.savez(folder / "zip64.npz", **arrays)
    files |= {f"{name}.npz": arrays for name in ("stored", "deflated", "streamed", "zip64")}

    safetensors.numpy.save_file(numbers, folder / "all.safetensors")
    finite = {dtype: ((np.arange(24).reshape(2, 3, 4) - 12) * 9.25).astype(dtype) for dtype in cntk_messages.ELEMENTS}
    finite |= {"wide": sample("int16", (40, 9)), "scalar": np.array(2.5), "empty": np.zeros((0, 2), "float32")}
    (folder / "all.cntk").write_bytes(cntk_messages.encode(finite))
    return files | {"all.safetensors": numbers, "all.cntk": finite}


def read_safetensors(path: Path) -> dict[str, Description]:
    """Through the library's own parser but not NumPy, which lacks bfloat16."""
    found: dict[str, Description] = {}
    for name, view in safetensors.deserialize(path.read_bytes()):
        kind = view["dtype"].rstrip("0123456789")
        dtype = SAFETENSORS_KINDS[kind] + view["dtype"].removeprefix(kind)
        found[name] = {"dtype": dtype, "shape": view["shape"], "hex": view["data"].hex()}
    with safetensors.safe_open(path, "numpy") as file:
        return found | {"metadata": file.metadata()}


def read(path: Path) -> dict[str, Description]:
    if path.suffix == ".safetensors":
        return read_safetensors(path)
    if path.suffix == ".cntk":
        arrays = cntk_messages.decode(path.read_bytes())
    elif path.suffix == ".npz":
        # Of a huge archive, the last arrays show that its whole directory was read.
        archive = np.load(path)
        arrays = {name: archive[name] for name in archive.files[-100:]}
    else:
        arrays = {"": np.load(path)}
        np.save(again := io.BytesIO(), arrays[""])
        if again.getvalue() != path.read_bytes():
            raise ValueError(f"NumPy would write {path.name} differently")
    return {name: describe(array) for name, array in arrays.items()}


def main(command: str, folder: Path) -> None:
    if command == "read":
        print(json.dumps({path.name: read(path) for path in folder.iterdir()}))
    else:
        files = write(folder).items()
        print(json.dumps({file: {name: describe(array) for name, array in arrays.items()} for file, arrays in files}))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
