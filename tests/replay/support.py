import numpy as np
from typer.testing import CliRunner

from streamreid.cli.main import build


def replay(*arguments):
    return CliRunner().invoke(build(), ["replay", *map(str, arguments)], catch_exceptions=False).stdout


def table(path):
    return np.loadtxt(path, delimiter=",", ndmin=2)


def misread(tracks, target, scale=(1, 1), centres=False):
    """MOTChallenge rows, as a tracker would write them on a picture of another size, or by their centres."""
    rows = table(tracks)
    rows[:, 2:4] += centres * rows[:, 4:6] / 2
    rows[:, 2:6] *= np.tile(scale, 2)
    np.savetxt(target, rows, "%.10g", ",")
    return target
