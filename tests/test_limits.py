"""Input past a stated limit is refused, in a process that may take little time and memory."""

import subprocess
import sys

import pytest

PROGRAM = """
import resource, numpy as np, psutil, denser
from denser import Data, Grammar, Network, Settings

size = psutil.Process().memory_info().vms + 300_000_000
resource.setrlimit(resource.RLIMIT_AS, (size, size))
END = "<softmax> ::= layer:fc\\n"
HUGE = "layer:conv num-filters:256 filter-shape:1 layer:fc num-units:2048 layer:fc"
nested = "".join(f"<a{n}> ::= <a{n + 1}> <a{n + 1}>\\n" for n in range(40))
for attempt in (
    lambda: Grammar.parse(END + "#" * 10**7),
    lambda: Grammar.parse(END + "".join(f"<r{n}> ::= act:relu\\n" for n in range(2000))),
    lambda: Grammar.parse(END + nested + "<a40> ::= layer:batch-norm\\n<features> ::= <a0>"),
    lambda: Grammar.parse(END + "<network> ::= <softmax>{1,999999}"),
    lambda: Network("layer:batch-norm " * 10**5, (4,)),
    lambda: Settings.read({"population": 10**9}),
    lambda: Data.from_arrays(np.broadcast_to(0.0, (99, 9000, 9000)), np.arange(99) % 2),
):
    try:
        attempt()
    except denser.DenserError as error:
        print(str(error).splitlines()[0])
print(Settings().limits.check(Network(HUGE, (128, 128, 3), 10)).reason)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="It caps the address space as Linux does.")
def test_each_limit_is_named_under_a_memory_cap():
    lines = subprocess.check_output([sys.executable, "-c", PROGRAM], text=True).splitlines()
    limits = [
        "100,000",
        "500",
        "200 expansions",
        "500",
        "100,000",
        "10,000.",
        "1024×1024",
        "8.6 billion",
    ]
    for line, limit in zip(lines, limits, strict=True):
        assert limit in line
