"""The rates of an open-set classifier as its threshold falls, in percent."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from streamreid.evaluation import plots


class Curve(NamedTuple):
    """One point for each threshold, from accepting nobody to accepting everybody."""

    far: np.ndarray
    """Unknown probes accepted as somebody."""
    ccr: np.ndarray
    """Known probes accepted as the right person."""
    fcr: np.ndarray
    """Known probes accepted as somebody else. The rest of the known probes are falsely rejected."""

    @classmethod
    def of(cls, scores: np.ndarray, truth: np.ndarray) -> Curve:
        """From (probes, gallery) scores, and each probe's true column, or -1. Both kinds of probe must occur."""
        best, known = scores.max(axis=1), truth >= 0
        # A tie for first place counts as the share of a guess, so that the gallery's order does not matter.
        winners = scores == best[:, None]
        right = known * winners[np.arange(len(truth)), truth] / winners.sum(axis=1)
        ranks = np.unique(-best, return_inverse=True)[1]

        def accepted(counted: np.ndarray, among: np.ndarray) -> np.ndarray:
            return np.cumsum(np.bincount(ranks + 1, counted * np.isfinite(best))) * 100 / among.sum()

        return cls(accepted(~known, ~known), accepted(right, known), accepted(known - right, known))

    def at_equal_error(self) -> np.ndarray:
        """FAR, CCR and FCR where false acceptances equal false rejections, or come nearest to it."""
        balance = self.far + self.ccr + self.fcr  # 100 + FAR - FRR, which only rises
        return np.array([np.interp(100, balance, rate) for rate in self])


class Rates(NamedTuple):
    """The curves of several splits."""

    curves: Sequence[Curve]

    def summary(self) -> dict[str, float]:
        """Means over the splits. `rank1` is the CCR with no threshold; the others are at the equal error rate."""
        points = np.array([curve.at_equal_error() for curve in self.curves])
        far, ccr, fcr = points.mean(axis=0)
        rates = {
            "ccr_at_eer": ccr,
            "ccr_deviation": points[:, 1].std(),
            "far": far,
            "fcr": fcr,
            "frr": max(100 - ccr - fcr, 0),
            "rank1": np.mean([curve.ccr[-1] for curve in self.curves]),
        }
        return {name: round(float(rate), 2) for name, rate in rates.items()}

    def draw(self, axes: Axes, name: str, rate: str = "ccr") -> None:
        """The mean CCR or FCR against FAR, with a dot at the FAR of equal error."""
        fars = np.linspace(0, 100, 201)
        means = np.mean([np.interp(fars, curve.far, getattr(curve, rate)) for curve in self.curves], axis=0)
        summary = self.summary()
        at_eer = summary["ccr_at_eer" if rate == "ccr" else rate]
        (line,) = axes.plot(fars, means, label=f"{name}: {at_eer:.1f} at EER")
        axes.plot(summary["far"], np.interp(summary["far"], fars, means), "o", color=line.get_color())
        axes.set_xlim(0, 100)


def compare(axes: Axes, title: str, results: Mapping[str, Rates]) -> None:
    """One panel of CCR against FAR."""
    for name, rates in results.items():
        rates.draw(axes, name)
    axes.set_ylim(bottom=0)
    plots.label(axes, title, "False acceptance rate (%)", "Correct classification rate (%)")
