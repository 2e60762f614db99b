"""Notices opencv-python beside the headless wheel. pip lets both write the one `cv2` folder, and says nothing."""

import logging
from functools import cache
from importlib.metadata import distributions

_HEADLESS = ("opencv-python-headless", "opencv-contrib-python-headless")


@cache
def warn_of_clash() -> None:
    """Once a process, and before `cv2` is imported, since the clash can make that fail."""
    headless = next(filter(_is_installed, _HEADLESS), None)
    if headless and _is_installed("opencv-python"):
        logging.getLogger("streamreid").warning(
            f"warning: opencv-python and {headless} are both installed, and have overwritten each other's files. "
            f"To put that right, run: pip uninstall -y opencv-python {headless} && pip install {headless}"
        )


def _is_installed(name: str) -> bool:
    return any(distributions(name=name))
