"""Models by name: where each is published, and its download into the folder of models.

A download is the only connection that is made here, and only for a named model that the folder lacks.
"""

import hashlib
import logging
import os
import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

import platformdirs

from streamreid.errors import InputError, StreamReidError

MOTION = "motion"
"""The detector that needs no model."""
DEFAULT_DETECTOR = "yolox-nano"
DETECTOR, NETWORK = "detector", "re-identification network"

_SILENCE = 20.0  # seconds, after which a server is given up
_Given = str | os.PathLike[str]


class File(NamedTuple):
    address: str
    size: int
    checksum: str
    """As ALGORITHM:DIGEST."""

    @property
    def path(self) -> Path:
        return folder() / self.address.rpartition("/")[2]

    def is_as_published(self) -> bool:
        algorithm, digest = self.checksum.split(":")
        try:
            with self.path.open("rb") as file:
                return hashlib.file_digest(file, algorithm).hexdigest() == digest
        except OSError as error:
            raise InputError(f"cannot read {self.path}: {error.strerror}") from error


class Model(NamedTuple):
    kind: str
    files: tuple[File, ...]
    """The first is the one to open."""
    milliseconds: float | None
    """Of CPU time for a frame or a crop, on the machine of docs/models.md; None if it has not been measured."""
    licence: str = "Apache-2.0"

    def missing(self) -> list[File]:
        return [file for file in self.files if not os.path.lexists(file.path)]

    def state(self) -> str:
        if self.missing():
            return "not fetched"
        return "fetched" if all(file.is_as_published() for file in self.files) else "your own copy"


_MEGVII = "https://github.com/Megvii-BaseDetection/YOLOX/releases/download/0.1.1rc0"
_INTEL = "https://storage.openvinotoolkit.org/repositories/open_model_zoo/2023.0/models_bin/1"


def _yolox(variant: str, size: int, sha256: str, milliseconds: float | None = None) -> Model:
    """Megvii publishes no checksums. These are the ones on which several public projects agree."""
    return Model(DETECTOR, (File(f"{_MEGVII}/yolox_{variant}.onnx", size, f"sha256:{sha256}"),), milliseconds)


def _omz(number: str, milliseconds: float, **files: tuple[int, str]) -> Model:
    """Each file's size and SHA-384, by its suffix, are those in Open Model Zoo's model.yml."""
    name = f"person-reidentification-retail-{number}"
    listed = (File(f"{_INTEL}/{name}/FP16/{name}.{end}", size, f"sha384:{sha}") for end, (size, sha) in files.items())
    return Model(NETWORK, tuple(listed), milliseconds)


MODELS = {
    "yolox-nano": _yolox("nano", 3_659_407, "c789161ed43c8269fcd4e67c67eeeb4e80c622da2eb296a20bc6007bd18a0b7d", 16),
    "yolox-tiny": _yolox("tiny", 20_219_662, "427cc366d34e27ff7a03e2899b5e3671425c262ea2291f88bb942bc1cc70b0f7"),
    "yolox-s": _yolox("s", 35_858_002, "c5c2d13e59ae883e6af3b45daea64af4833a4951c92d116ec270d9ddbe998063"),
    "omz-0277": _omz(
        "0277",
        13,
        xml=(
            616_140,
            "554b403108fea776cb54c971c4c8acfaaeaae3884b5945eefbcbad8b9ed3c84f0382cb72c666c02c07129826a668d79e",
        ),
        bin=(
            4_178_806,
            "0466aa71c44a14aa902a609c6500f4bc087cabbfa09c1e5bfb309f0a7e89fcdd9971e0359663e31803e3611bfa4d2353",
        ),
    ),
    "omz-0288": _omz(
        "0288",
        3.1,
        xml=(
            614_533,
            "18814c6445b35224987bc44bcbdb47da6c3826e5da0b6aa00a88c06bf71491a8c4f42e1f62424c077cce46e76a41f7a2",
        ),
        bin=(
            364_098,
            "0a5ca9d000ce63b078149a3aa3993cd6e92d52fdecf1ff58fbe717481c2043db348938c32fed964846817dc321825a4c",
        ),
    ),
}


def folder() -> Path:
    chosen = os.environ.get("STREAMREID_MODELS")
    return Path(chosen).expanduser().absolute() if chosen else platformdirs.user_cache_path("streamreid") / "models"


def is_name(given: _Given) -> bool:
    """Whether a model or detector is given by its name. Anything else is a path."""
    return os.fspath(given) in (*MODELS, MOTION)


def absolute(given: _Given) -> str:
    """The same model, for a process that has another working folder."""
    return os.fspath(given) if is_name(given) else os.path.abspath(given)


def network_file(given: _Given) -> Path:
    """The file of a re-identification network, downloaded if it is a name that the folder lacks."""
    return _file(os.fspath(given), NETWORK)


def detector_file(given: _Given | None) -> Path | None:
    """The file of a detector, downloaded if it is a name that the folder lacks. Motion has none."""
    return None if given is None or os.fspath(given) == MOTION else _file(os.fspath(given), DETECTOR)


def _file(given: str, kind: str) -> Path:
    names = [name for name, model in MODELS.items() if model.kind == kind]
    if given in names:
        return fetch(given)
    if is_name(given) or not (Path(given).suffix or os.path.exists(given)):
        choices = ", ".join([*names, MOTION] if kind == DETECTOR else names)
        raise InputError(f"{given!r} is not a {kind}: give a file, or one of {choices}")
    return Path(given)


def fetch(name: str) -> Path:
    """Download what the folder lacks of a model. A file that is already there is used as it is, and never replaced."""
    if name not in MODELS:
        raise InputError(f"{name!r} is not one of the models {', '.join(MODELS)}")
    model = MODELS[name]
    if missing := model.missing():
        _download(name, missing)
    if others := [str(file.path) for file in model.files if not file.is_as_published()]:
        _warn_once(f"warning: using {' and '.join(others)} as {name}, though the checksum is not the published one")
    return model.files[0].path


@cache
def _warn_once(line: str) -> None:
    logging.getLogger("streamreid").warning("%s", line)


def _download(name: str, files: list[File]) -> None:
    """No file takes its place until all have their checksums."""
    import pooch
    from tqdm import tqdm

    pooch.get_logger().setLevel(logging.WARNING)  # it would announce the temporary folder
    file = files[0]
    try:
        folder().mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".download-", dir=folder()) as staging:
            for file in files:
                with tqdm(desc=f"downloading {file.path.name}", total=file.size, unit="B", unit_scale=True) as bar:
                    downloader = pooch.HTTPDownloader(progressbar=bar, chunk_size=2**16, timeout=_SILENCE)
                    pooch.retrieve(file.address, file.checksum, file.path.name, staging, downloader=downloader)
            for file in files:
                staged = Path(staging, file.path.name)
                staged.chmod(0o644)  # a service may run as another user than the one who fetched
                if not file.path.exists():
                    staged.replace(file.path)
    except (OSError, ValueError) as error:
        # The errors of `requests` are OSErrors. A wrong checksum is pooch's only ValueError.
        cause = error if isinstance(error, OSError) else "what came does not have the published checksum"
        raise StreamReidError(
            f"cannot download {name} from {file.address} into {folder()}: {cause}. On a machine with no network, run "
            f"`streamreid models {name}` on another one and copy its files into that folder"
        ) from error
