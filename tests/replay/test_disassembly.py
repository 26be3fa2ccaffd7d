"""The end of libc, which holds the AVX-512 string functions, against objdump."""

import json
import platform
import re
from pathlib import Path

import pytest
from harness import need, run

LIBC_PATHS = ("/usr/lib/{}-linux-gnu/libc.so.6", "/usr/{}-linux-gnu/lib/libc.so.6")
INSTRUCTIONS = 60_000


def disassemble(prof, recording, code, address, *options):
    function = recording.function("text", address, len(code))
    recording.code(function, code)
    recording.sample(recording.location(function, address))
    recording.write(prof.folder / "prof.data")
    return json.loads(prof("annotate", "--format", "json", *options).stdout)["functions"][0]["instructions"]


def disassemble_libc(prof, new_recording, architecture, syntax="att"):
    """Pairs of prof's instruction and objdump's text."""
    libc = next((path for path in (Path(form.format(architecture)) for form in LIBC_PATHS) if path.exists()), None)
    if libc is None:
        pytest.skip(f"there is no libc for {architecture}")
    tool = "" if platform.machine() == architecture else f"{architecture}-linux-gnu-"
    need(tool + "objdump")
    style = ["-M", syntax] if architecture == "x86_64" else []
    listing = run(tool + "objdump", "-d", "-z", "-w", "-j", ".text", "--no-show-raw-insn", *style, libc).stdout
    lines = re.findall(r"^ *(\w+):\t(.*)", listing, re.MULTILINE)
    expected = {int(address, 16): text for address, text in lines[-INSTRUCTIONS:]}
    run(tool + "objcopy", "-O", "binary", "-j", ".text", libc, prof.folder / "text")
    code = (prof.folder / "text").read_bytes()[min(expected) - int(lines[0][0], 16) :]
    found = disassemble(prof, new_recording(architecture=architecture), code, min(expected), "-M", syntax)
    assert [int(one["address"], 16) for one in found] == list(expected)
    return list(zip(found, expected.values()))


def agreement(pairs, normal_form):
    return sum(normal_form(ours["text"]) == normal_form(theirs) for ours, theirs in pairs) / len(pairs)


def check_jumps(pairs, direct_branch):
    addresses = {ours["address"]: ours for ours, _ in pairs}
    targets = set()
    for ours, theirs in pairs:
        match = re.match(direct_branch, theirs)
        target = match and "0x" + match[1]
        assert ours.get("jumps_to") == target or target not in addresses, theirs
        targets.add(target)
    assert len(targets) > 1000
    assert {address for address, ours in addresses.items() if ours.get("jump_target")} == targets & addresses.keys()


def x86_normal_form(text):
    """Without comments, spaces, zero displacements and the differences between notations of a number."""
    text = re.sub(r"\s*#.*", "", text.lower())
    text = re.sub(r"(\w+) <.*", r"0x\1", text)
    text = re.sub(r"\b0x0(?=\()|\+0x0(?=\])|\*1\b|\s", "", text)
    return re.sub(r"-?0x[0-9a-f]+", lambda number: hex(int(number[0], 16) & 0xFFFFFFFF), text)


@pytest.mark.parametrize("syntax", ["att", "intel"])
def test_x86_64_reads_as_objdump_does(prof, new_recording, syntax):
    pairs = disassemble_libc(prof, new_recording, "x86_64", syntax)
    assert not [theirs for ours, theirs in pairs if "(bad)" in ours["text"]]
    # The rest are synonyms: padding, string instructions, movabs and the like.
    assert agreement(pairs, x86_normal_form) > 0.95
    masked = [pair for pair in pairs if pair[1].startswith(("kmov", "kortest", "vpternlog", "vmovdqu8", "vptestnm"))]
    assert len(masked) > 500 and agreement(masked, x86_normal_form) == 1
    check_jumps(pairs, r"(?:j\w+|call|xbegin) +([0-9a-f]+) <")


def test_aarch64_reads_as_objdump_does(prof, new_recording):
    pairs = disassemble_libc(prof, new_recording, "aarch64")
    pairs = [pair for pair in pairs if not pair[1].startswith("udf")]  # Padding.
    synonyms = {"b.hs": "b.cs", "b.lo": "b.cc", "movz": "mov", "movn": "mov", "orr": "mov"}
    assert agreement(pairs, lambda text: synonyms.get(text.split()[0], text.split()[0])) > 0.98
    assert sum(ours["text"].startswith(".inst") for ours, _ in pairs) < len(pairs) / 1000
    check_jumps(pairs, r"(?:b|bl|b\.\w+|[ct]bn?z)\t(?:.*, )?([0-9a-f]+) <")


def test_att_spellings_that_are_rare_in_libc(prof, new_recording, folder):
    need("x86_64-linux-gnu-as")
    lines = ["fsubp %st,%st(1)", "fdivrp %st,%st(1)", "fsub %st(1),%st", "fildll (%rax)", "fldt (%rax)", "cltq"]
    lines += ["movswq (%rax),%rax", "divl (%rax)", "cvtsi2sdq (%rax),%xmm0", "call *%rax", "cmovae %eax,%ebx"]
    run("x86_64-linux-gnu-as", "-o", "code.o", input="\n".join(lines) + "\n", cwd=folder)
    run("x86_64-linux-gnu-objcopy", "-O", "binary", "-j", ".text", "code.o", "code", cwd=folder)
    found = disassemble(prof, new_recording(), (folder / "code").read_bytes() + b"\x0f", 0x1000)
    expected = [x86_normal_form(re.sub(r"%st\b(?:\((\d)\))?", lambda st: f"%st{st[1] or 0}", line)) for line in lines]
    assert [x86_normal_form(one["text"]) for one in found] == [*expected, "(bad)"]
