"""Reads the files of piglit's program tester: each test is a launch, and the values it expects."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

DTYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4",
          "long": "i8", "ulong": "u8", "half": "f2", "float": "f4", "double": "f8"}
Fields = list[tuple[str, list[str]]]


def all_files() -> Iterator[tuple[str, Path]]:
    """Each with a name such as "execute/bswap.cl"."""
    for home in Path("/usr/lib").glob("*/piglit"):
        for folder in (home / "tests/cl/program", home / "generated_tests/cl"):
            for path in sorted(folder.rglob("*")):
                if path.suffix in (".cl", ".program_test"):
                    yield str(path.relative_to(folder)), path


@dataclass
class Argument:
    """From what follows the number in "arg_out: 0 buffer float[2] repeat 1 tolerance 2 ulp"."""

    type: str
    count: int | None  # Only a buffer has one.
    numbers: list[int | float] | None  # None stands for NULL.
    tolerance: float = 0
    in_ulps: bool = False

    @classmethod
    def parse(cls, words: list[str]) -> "Argument":
        name, _, count = words[words[0] == "buffer"].rstrip("]").partition("[")
        data = words[2:] if count else words[1:]
        argument = cls(name, int(count) if count else None, None)
        if "tolerance" in data:
            at = data.index("tolerance")
            argument.tolerance, argument.in_ulps = parse_number(data[at + 1]), "ulp" in data
            data = data[:at]
        if data != ["NULL"]:
            total = (argument.count or 1) * argument.width
            numbers = [parse_number(word) for word in data if word != "repeat"]
            argument.numbers = (numbers * (total // len(numbers) + 1))[:total]
        return argument

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(DTYPES[self.type.rstrip("0123456789")])

    @property
    def width(self) -> int:
        return int(re.sub(r"\D", "", self.type) or 1)

    @property
    def stride(self) -> int:
        return 4 if self.width == 3 else self.width

    def array(self) -> NDArray[Any]:
        assert self.numbers is not None
        if self.dtype.kind == "f":
            with np.errstate(over="ignore"):
                return np.array(self.numbers, "f8").astype(self.dtype)
        return np.array([int(each) % 2**64 for each in self.numbers], "u8").astype(self.dtype)

    def data(self) -> list[int | float]:
        return list(self.array().tolist())

    def elements(self, memory: bytes) -> NDArray[Any]:
        """Without the padding of vectors of three."""
        return np.frombuffer(memory, self.dtype).reshape(-1, self.stride)[:, :self.width].ravel()

    def accepts(self, actual: NDArray[Any], wanted: NDArray[Any]) -> bool:
        if self.dtype.kind != "f":
            return all(abs(a - b) <= self.tolerance
                       for a, b in zip(actual.tolist(), wanted.tolist()))
        with np.errstate(all="ignore"):
            room = self.tolerance * (np.spacing(np.abs(wanted)).astype("f8") if self.in_ulps else 1)
            near = np.abs(actual.astype("f8") - wanted) <= room
        return bool((near | (actual == wanted) | (np.isnan(actual) & np.isnan(wanted))).all())


def parse_number(word: str) -> int | float:
    if re.fullmatch(r"[-+]?0x[\da-f]+", word, re.I):
        return int(word, 16)
    if re.fullmatch(r"[-+]?\d+", word) and word != "-0":
        return int(word)
    return float.fromhex(word) if "x" in word.lower() else float(word)


@dataclass
class Test:
    kernel: str
    sizes: dict[str, list[int]]  # Under the keys of a launch file.
    has_images: bool = False
    inputs: dict[int, Argument] = field(default_factory=dict)
    outputs: dict[int, Argument] = field(default_factory=dict)

    @classmethod
    def parse(cls, fields: Fields) -> "Test":
        values = {"global_size": ["1"], "dimensions": ["1"], **dict(fields)}
        test = cls(values["kernel_name"][0], {
            ours: [int(size) for size in values[theirs][:int(values["dimensions"][0])]]
            for ours, theirs in (("global", "global_size"), ("local", "local_size"),
                                 ("offset", "global_offset")) if theirs in values})
        for key, words in fields:
            if key in ("arg_in", "arg_out") and words[1] in ("image", "sampler"):
                test.has_images = True
            elif key in ("arg_in", "arg_out"):
                side = test.inputs if key == "arg_in" else test.outputs
                side[int(words[0])] = Argument.parse(words[1:])
        return test

    def launch(self, spaces: list[str]) -> dict[str, Any]:
        """Without the program. `spaces` has the address space of each parameter."""
        arguments: list[dict[str, Any] | None] = []
        for index, each in sorted({**self.outputs, **self.inputs}.items()):
            if each.count is None:
                arguments.append({"value": each.type, "data": each.data()})
            elif each.numbers is None:
                size = each.count * each.stride * each.dtype.itemsize
                arguments.append({"local": size} if spaces[index] == "local" else None)
            else:
                contents = {"data": each.data()} if index in self.inputs else {}
                arguments.append({"buffer": each.type, "count": each.count, **contents})
        return {"kernel": self.kernel, **self.sizes, "args": arguments}


@dataclass
class Program:
    source: Path
    options: str
    tests: list[Test]


def read(path: Path) -> Program:
    text = path.read_text(errors="replace").partition("!*/")[0]
    text = re.sub(r"\\[ \t]*\n", " ", re.sub(r"#.*", "", text))
    sections: list[Fields] = [
        [(key, value.split()) for key, value in re.findall(r"^\s*(\w+)\s*:(.*)", section, re.M)]
        for section in re.split(r"^\s*\[(?:config|test)\].*", text, flags=re.M)[1:]]
    config, *tests = sections or [[]]
    values = dict(config)
    options = values.get("build_options", [])
    if int(values.get("clc_version_min", ["12"])[0]) >= 20:
        options = ["-cl-std=CL2.0", *options]
    return Program(path.parent / values.get("program_source_file", [path.name])[0],
                   " ".join(options), [Test.parse(config + test) for test in tests])
