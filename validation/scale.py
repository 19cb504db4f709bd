"""Time per sweep and peak memory on large synthetic files, each fitted in a process of its own.

Memory is the peak resident size beyond that of the same fit on a tiny file, so it includes reading the file and
leaves out the libraries. It is read from /proc, so this part needs Linux.
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import pacbayes_toolkit as pb
from experiment import at_most
from pacbayes_models import GraphClustering, RatingCoclustering
from sweeps import one_sweep


def ratings(rng, share):
    users, items, n = round(70_000 * share), 10_000, round(10**7 * share)
    user, item = np.divmod(rng.choice(users * items, n, replace=False), items)
    stars = rng.integers(1, 6, (20, 20))[user % 20, item % 20] + rng.integers(-1, 2, n)
    return {"user": user, "item": item, "rating": stars.clip(1, 5), "timestamp": 10**9 + rng.integers(10**8, size=n)}


def latencies(rng, share):
    points = rng.normal(size=(round(1740 * share**0.5), 3))
    tails, heads = np.triu_indices(len(points), 1)
    return {
        "source": tails,
        "target": heads,
        "weight": np.exp(-np.linalg.norm(points[tails] - points[heads], axis=1)).round(6),
    }


def sparse_graph(rng, share):
    nodes = round(10**6 * share)
    tails = np.tile(np.arange(nodes), 5)
    heads = rng.integers(nodes, size=len(tails))
    return {"source": tails, "target": np.where(rng.random(len(tails)) < 0.9, heads - heads % 10 + tails % 10, heads)}


CASES = {
    "10⁷ ratings, 70,000 × 10,000, 20×20": (ratings, RatingCoclustering(20, beta=0.5, scale=(1, 5))),
    "1,740 nodes, 1,512,930 pairs, 20 clusters": (latencies, GraphClustering(20, beta=1, scale=(0, 1))),
    "10⁶ nodes, 5·10⁶ edges, 10 clusters": (sparse_graph, GraphClustering(10, beta=1)),
    "The same graph, communities": (sparse_graph, GraphClustering(10, beta=1, communities=True)),
}


def peak_bytes():
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def measure(name, tiny, path):
    model = CASES[name][1]
    model.fit(pb.read_table(tiny)).certificate()
    before, start = peak_bytes(), time.perf_counter()
    table = pb.read_table(path)
    model.fit(table).certificate()
    figures = {"seconds": time.perf_counter() - start, "bytes": peak_bytes() - before, "rows": len(table)}
    figures["assignments"] = sum(8 * len(ids) * model.n_clusters for ids in model.ids_)
    return figures | {"sweep": one_sweep(model, table, sweeps=6)}


def scale(options):
    for name, (make, _) in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, f"{size}.csv") for size in ("tiny", "tenth", "whole")]
            for path, share in zip(paths, (0.001, 0.1, 1), strict=True):
                pd.DataFrame(make(np.random.default_rng(0), share)).to_csv(path, index=False)
            commands = ([sys.executable, __file__, name, paths[0], path] for path in paths[1:])
            tenth, whole = (
                json.loads(subprocess.run(each, stdout=subprocess.PIPE, check=True).stdout) for each in commands
            )
        growth, memory = whole["sweep"] / tenth["sweep"], (whole["bytes"] - whole["assignments"]) / whole["rows"]
        result = f"{whole['seconds']:.0f} s to read and fit; a sweep takes {growth:.1f}× that of a tenth of the data"
        yield name, result, at_most(growth, 12)
        yield "Its peak memory", f"{memory:.0f} bytes an observation, beside the assignments", at_most(memory, 150)


if __name__ == "__main__":
    print(json.dumps(measure(*sys.argv[1:])))
