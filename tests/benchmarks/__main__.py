"""make bench: each benchmark in a process of its own. Name some to run only those."""

import subprocess
import sys

for name in sys.argv[1:] or [
    "editing",
    "views",
    "pictures",
    "actions",
    "starting",
    "reading",
    "exporting",
    "checking",
    "training",
    "models",
    "circuits",
]:
    print(f"\n## {name}\n", flush=True)
    subprocess.run([sys.executable, "-m", f"tests.benchmarks.{name}"], check=True)
