"""Time and peak memory on a generated power-law graph, with first- and second-order walks.

python benchmarks/large_graph.py
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
from train import measure


def write_graph(path: Path, nodes: int, edges: int) -> None:
    """Chung and Lu's model, with degrees that fall off as a power of 2.5."""
    random = np.random.default_rng(0)
    weights = random.permutation(np.arange(1, nodes + 1) ** (-2 / 3))
    with path.open("w") as file:
        for ends in np.array_split(random.choice(nodes, (edges, 2), p=weights / weights.sum()), 99):
            file.writelines(f"{a}\t{b}\n" for a, b in ends.tolist())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--nodes", type=int, default=1_000_000)
    parser.add_argument("--edges", type=int, default=10_000_000)
    parser.add_argument("--walks", type=int, default=10)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        write_graph(path := Path(folder, "edges.tsv"), options.nodes, options.edges)
        command = [sys.executable, "-m", "negvec", "graph", str(path), "-o", f"{path}.negvec"]
        command += ["--threads=2", f"--walks={options.walks}"]
        for p, q in ((1, 1), (0.25, 4)):
            seconds, megabytes = measure([*command, f"--p={p}", f"--q={q}"])
            print(f"| p={p}, q={q} | {seconds:.0f} s | {megabytes:.0f} MB |", flush=True)


if __name__ == "__main__":
    main()
