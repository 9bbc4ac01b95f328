"""The look of every plot, and the plots that several reports share."""

import contextlib
import warnings
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter
from numpy.typing import NDArray

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
COLOURS = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#332288", "#999933"
GREY = "#888888"
PANEL = 5.4, 4.0  # inches

_STYLE: Any = {
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "date.converter": "concise",
    "font.size": 9.5,
    "grid.color": "#e8e8e8",
    "legend.fontsize": 8.5,
    "legend.frameon": False,
    "lines.linewidth": 1.7,
}


@contextlib.contextmanager
def style() -> Iterator[None]:
    """Apply the look without changing the user's own settings."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def colour(index: int, count: int) -> Any:
    """The colour of one line among `count`."""
    if count <= len(COLOURS):
        return COLOURS[index]
    return matplotlib.colormaps["viridis"](0.9 * index / (count - 1))


def text(name: Hashable) -> str:
    """A user's name, shortened, and safe from being read as mathematics."""
    shown = "".join(c if c.isprintable() else " " for c in str(name))
    return (shown if len(shown) <= 36 else shown[:35] + "…").replace("$", r"\$")


def legend(ax: Axes, entries: Sequence[tuple[Any, Hashable]], *, beside: bool = False) -> None:
    """Label at most a dozen lines."""
    entries = entries[:: 1 + (len(entries) - 1) // 12]
    place: Any = {"loc": "center left", "bbox_to_anchor": (1, 0.5)}
    if not beside:  # below, where it hides nothing
        place = {
            "loc": "upper center",
            "bbox_to_anchor": (0.5, -0.17),
            "ncols": min(len(entries), 3),
        }
        place["ncols"] -= max(len(text(name)) for _, name in entries) > 20 and len(entries) > 2
    box = ax.legend([handle for handle, _ in entries], ["x"] * len(entries), **place)
    for label, (_, name) in zip(box.get_texts(), entries, strict=True):
        label.set_text(text(name))  # set afterwards, since a leading underscore would hide it


def count_along(ax: Axes, label: str = "round") -> None:
    """Label an x axis of rounds."""
    ax.set_xlabel(label)
    ax.xaxis.set_major_formatter(EngFormatter(sep=""))
    ax.margins(x=0)


def draw_weights(
    ax: Axes,
    rounds: NDArray[Any],
    weights: NDArray[Any],
    names: Sequence[Hashable] | None,
    counted: bool = True,
) -> None:
    """The largest few columns over time: stacked if they are shares, and as lines if not."""
    order = np.argsort(-np.abs(weights).mean(axis=0), kind="stable")
    shown, rest = order[: len(COLOURS)], order[len(COLOURS) :]
    labels: list[Hashable] = [i if names is None else names[i] for i in shown]
    if weights.min() >= -1e-9 and np.allclose(weights.sum(axis=1), 1):
        bands = [*weights.T[shown], *([weights[:, rest].sum(axis=1)] if len(rest) else [])]
        colours = [*COLOURS[: len(shown)], "#cccccc"]
        handles: list[Any] = ax.stackplot(rounds, bands, colors=colours, alpha=0.9, linewidth=0)
        labels += [f"{len(rest):,} others"] if len(rest) else []
        ax.set(ylim=(0, 1), ylabel="weight")
        handles, labels = handles[::-1], labels[::-1]
    else:
        pairs = zip(shown, COLOURS, strict=False)
        handles = [ax.plot(rounds, weights[:, i], color=c, linewidth=1.2)[0] for i, c in pairs]
    legend(ax, list(zip(handles, labels, strict=True)), beside=True)
    if counted:
        count_along(ax)
