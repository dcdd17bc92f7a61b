"""Fatbins, alone and inside host files."""

import json
from pathlib import Path

import pytest
from nvidia_files import HEADER, fatbin, fatbin_entry, functions, kernels_cubin, kernels_ptx

LZ4, ZSTD = 0x2000, 0x8000


def ptx(name):
    return f"{HEADER}.entry {name}() {{ ret; }}\0".encode()


def summary(document):
    return [(module["format"], module["arch"]) for module in document["modules"]]


@pytest.mark.parametrize("mode, compression", [("none", None), ("speed", "LZ4"), ("size", "zstd")])
def test_nvidias_own_fatbins_unpack_to_what_went_in(kloupe, tool, tmp_path, mode, compression):
    cubins = {sm: kernels_cubin(tool, f"sm_{sm}") for sm in ("75", "90a")}
    path = tmp_path / "a.fatbin"
    tool("fatbinary", f"--create={path}", "-64", f"--compress-mode={mode}",
         *(["--compress-all"] if compression else []),
         *(f"--image3=kind=elf,sm={sm},file={cubin}" for sm, cubin in cubins.items()),
         f"--image3=kind=ptx,sm=75,file={kernels_ptx(tool)}")
    expected = [("cubin", "sm_75"), ("cubin", "sm_90a"), ("ptx", "sm_75")]
    assert sorted(summary(kloupe.json("info", path, "--brief"))) == expected
    result = kloupe("info", "--json", path)
    assert sorted(summary(json.loads(result.stdout))) == expected and result.stderr == ""
    assert [name for name in ("LZ4", "zstd") if name in result.stdout] == (
        [compression] if compression else [])

    selected = kloupe.json("info", path, "--arch", "sm_90", "--kernel", "sec*")
    assert summary(selected) == [("cubin", "sm_90a")] and list(functions(selected)) == ["second"]
    kloupe("extract", path, "-o", tmp_path / "out")
    extracted = {each.read_bytes() for each in (tmp_path / "out").rglob("*.cubin")}
    assert extracted == {cubin.read_bytes() for cubin in cubins.values()}


def test_fatbins_are_found_in_any_section_of_any_host_file(kloupe, tool, tmp_path):
    lines = ['.section .note.GNU-stack,""']
    for name, section in ("a", ".nv_fatbin"), ("b", ".nv_fatbin"), ("c", "__nv_relfatbin"), (
            "d", ".rodata"), ("e", ".cask_resource"):
        (tmp_path / name).write_bytes(fatbin(fatbin_entry(ptx(name))))
        lines += [f'.section {section},"a"', f'.incbin "{name}"',
                  ".quad 0x00100001BA55ED50, 64, 0, 0, 0, 0, 0, 0, 0, 0"]  # only the magic number
    (tmp_path / "data.s").write_text("\n".join(lines) + "\n")
    (tmp_path / "main.c").write_text("int main(void) { return 0; }\n")
    tool("cc", "-c", "data.s", cwd=tmp_path)
    tool("ar", "rc", "lib.a", "data.o", cwd=tmp_path)
    tool("cc", "-shared", "data.o", "-o", "lib.so", cwd=tmp_path)
    tool("cc", "main.c", "data.o", "-o", "program", cwd=tmp_path)
    for name in "data.o", "lib.a", "lib.so", "program":
        modules = kloupe.json("info", tmp_path / name)["modules"]
        assert sorted(module["functions"][0]["name"] for module in modules
                      if module["format"] == "ptx") == list("abcde"), name


def test_containers_end_to_end_with_other_kinds_of_entry(kloupe):
    data = (fatbin(fatbin_entry(b"opaque", kind=8, flags=0x12000), fatbin_entry(ptx("a")))
            + bytes(24) + fatbin(fatbin_entry(b"new", kind=64), fatbin_entry(ptx("b"))))
    result = kloupe("info", "--json", "-", input=data, text=False)
    assert list(functions(json.loads(result.stdout))) == ["a", "b"]
    assert b"lto-ir" in result.stdout and b"kind64" in result.stdout


@pytest.mark.parametrize("entry, message", [
    (fatbin_entry(b"not zstd", flags=ZSTD, unpacked=100), "zstd data at offset 0x50 is damaged"),
    (fatbin_entry(b"\xff\xff\xff", flags=LZ4, unpacked=100), "LZ4 data at offset 0x50 is damaged"),
    (fatbin_entry(b"\x20ab", flags=LZ4, unpacked=100), "unpacks to 2 bytes, not 100"),
    (fatbin_entry(b"\x20ab", flags=LZ4, unpacked=1 << 27), "cannot hold"),
    (fatbin_entry(b"old", flags=0x1000), "not supported"),
])
def test_a_bad_entry_does_not_hide_the_next(kloupe, entry, message):
    result = kloupe("info", "--json", "-", input=fatbin(entry, fatbin_entry(ptx("good"))),
                    text=False, status=1)
    assert message in result.stderr.decode()
    assert list(functions(json.loads(result.stdout))) == ["good"]


def test_newer_ptx_in_a_fatbin_gives_no_warning(kloupe):
    data = fatbin(fatbin_entry(ptx("k").replace(b"8.0", b"9.9")))
    assert kloupe("info", "-", input=data, text=False).stderr == b""


def test_a_cut_fatbin_keeps_its_first_entries(kloupe):
    data = fatbin(fatbin_entry(ptx("kept")), fatbin_entry(ptx("lost")))[:-20]
    result = kloupe("info", "--json", "-", input=data, text=False, status=1)
    assert list(functions(json.loads(result.stdout))) == ["kept"]
    assert b"fatbin entry" in result.stderr


def test_every_cubin_of_cufft_is_listed(kloupe):
    library = Path("/usr/local/cuda/lib64/libcufft.so.12")
    if not library.exists() or "13.0" not in Path("/usr/local/cuda").resolve().name:
        pytest.skip("CUDA 13.0's cuFFT is not installed")
    formats = [module["format"] for module in kloupe.json("info", library, "--brief")["modules"]]
    assert formats.count("cubin") == 3125
