"""Unwind rules against readelf, and lines and inline chains against llvm-symbolizer."""

import json
import os
import random
import re
from pathlib import Path

import pytest
from harness import BUILD, need, run

X86_REGISTERS = "rax rdx rcx rbx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15 ra".split()


def probe(mode, binary, addresses):
    text = "".join(f"{address:x}\n" for address in addresses)
    return run(BUILD / "tests/unit/binary_probe", mode, binary, input=text).stdout.splitlines()


def expected_rule(columns, cells):
    """A row of readelf's table, as the set of words that binary_probe prints."""
    cfa, *rules = cells
    if dict(zip(columns, rules))["ra"] == "u":
        return {"outermost"}
    words = {re.sub(r"^r\w+", lambda name: str(X86_REGISTERS.index(name[0])), cfa)}
    for name, rule in zip(columns, rules):
        if rule not in ("u", "s") and name in X86_REGISTERS and (name, rule) != ("rsp", "v+0"):
            words.add(f"{X86_REGISTERS.index(name)}={rule if rule[0] == 'c' else 'computed'}")
    return words


def readelf_rules(binary):
    """The rule at the first and the last byte of every row."""
    table = re.sub(r" \(\w+\)", "", run("readelf", "-wF", "-wN", binary).stdout)
    initial_rows, rules = {}, {}
    for entry in table.split("\n\n"):
        head, *lines = entry.strip().splitlines() or [""]
        columns = lines[0].split()[2:] if lines else []
        rows = [(int(line.split()[0], 16), expected_rule(columns, line.split()[1:])) for line in lines[1:]]
        if " CIE " in head and rows:
            initial_rows[head.split()[0]] = rows[0][1]
        elif fde := re.search(r"FDE cie=(\w+) pc=(\w+)\.\.(\w+)", head):
            rows = rows or [(int(fde[2], 16), initial_rows[fde[1]])]
            for (start, rule), end in zip(rows, [start for start, _ in rows[1:]] + [int(fde[3], 16)]):
                rules.update({start: rule, end - 1: rule} if start < end else {})
    return rules


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="reads readelf's x86-64 register names")
@pytest.mark.parametrize("name, least_rows", [("libc.so.6", 20000), ("ld-linux-x86-64.so.2", 2000)])
def test_every_unwind_rule_agrees_with_readelf(name, least_rows):
    binary = Path(run("gcc", f"-print-file-name={name}").stdout.strip()).resolve()
    expected = readelf_rules(binary)
    assert len(expected) > least_rows
    actual = dict(zip(expected, probe("rules", binary, expected), strict=True))
    wrong = {hex(address): (rule, actual[address]) for address, rule in expected.items() if rule != set(actual[address].split())}
    assert not wrong


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_lines_and_inline_chains_agree_with_llvm_symbolizer(build, compiler):
    need(compiler, "llvm-symbolizer")
    binary = build("containers.cpp", compiler=compiler)
    functions = re.findall(r"^(\w+) (\w+) [tTW] _Z", run("nm", "-S", binary).stdout, re.MULTILINE)
    code = [address for start, size in functions for address in range(int(start, 16), int(start, 16) + int(size, 16))]
    addresses = random.Random(1).sample(code, 5000)
    answers = run("llvm-symbolizer", "--output-style=JSON", "--no-demangle", "-e", binary, *map(hex, addresses)).stdout
    chains = [answer["Symbol"] for answer in json.loads(answers)]
    symbols = sorted({frame["FunctionName"] for chain in chains for frame in chain})
    names = dict(zip(symbols, run("c++filt", "-p", "-i", input="\n".join(symbols)).stdout.splitlines()))
    assert max(map(len, chains)) > 8

    for address, chain, line in zip(addresses, chains, probe("lines", binary, addresses), strict=True):
        fields = line.split("\t")
        ours = [(os.path.realpath(file), int(number)) for file, number in zip(fields[1::3], fields[2::3])]
        assert ours == [(os.path.realpath(frame["FileName"]), frame["Line"]) for frame in chain], hex(address)
        # Without a linkage name, llvm-symbolizer leaves the scope out. The real function may have aliases.
        for name, frame in zip(fields[0::3], chain[:-1]):
            assert name.endswith(names[frame["FunctionName"]]), hex(address)
