"""The README's chart of time against quality."""

from pathlib import Path

import matplotlib.pyplot as plt

COLORS = {"negvec": "#3b78e0", "gensim": "#ee8a1f", "fasttext": "#2fa55a"}


def draw(curves: dict[str, dict[int, tuple[float, float]]], title: str, path: Path) -> None:
    """`curves` has each tool's seconds and mean score, by epochs."""
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 11})
    figure, axes = plt.subplots(figsize=(7.5, 3.3), layout="constrained")
    for tool, points in curves.items():
        points = dict(sorted(points.items()))
        axes.plot(*zip(*points.values(), strict=True), "o-", color=COLORS[tool], label=tool)
        for epochs, point in points.items():
            axes.annotate(epochs, point, (5, -11), textcoords="offset points", color=COLORS[tool])
    axes.set(xscale="log", xlabel="Seconds, whole process. Numbers are epochs", ylabel="Mean score")
    axes.set_title(title, loc="left", fontsize=11)
    axes.set_xticks([1, 3, 10, 30, 100, 300], map(str, [1, 3, 10, 30, 100, 300]))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.margins(y=0.12)
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(path, metadata={"Date": None})
