"""The CPU time and memory of reading the second file named. The first one bears the imports."""

import os
import re
import sys
from pathlib import Path

import ctrlsum_plugin

list(ctrlsum_plugin.read(sys.argv[1]))
began = sum(os.times()[:4])
[document] = ctrlsum_plugin.read(sys.argv[2])
print(f"seconds {sum(os.times()[:4]) - began} characters {len(document.text)}")
# getrusage would give the benchmark's own peak, which a new process inherits.
[peak] = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text(encoding="utf-8"))
print(f"megabytes {int(peak) // 1024}")
