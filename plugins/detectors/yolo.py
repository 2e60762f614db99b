"""People from a YOLO or RT-DETR detector exported to ONNX."""

import ast
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from streamreid.cameras.classes import is_person
from streamreid.errors import InputError
from streamreid_plugins.detectors import trial
from streamreid_plugins.detectors.layouts import LAYOUTS, LEAST_SCORE, Found, recognise
from streamreid_plugins.extractors import onnx_session
from streamreid_plugins.extractors.pixels import RGB_FRACTIONS, Pixels, Statement, read_statement, statement_path

_USUAL_SIDE = 640  # for an export that takes any size and names none
_PADDING = 114  # the grey that YOLO is trained with
_OVERLAP = 0.45  # of their union; with more allowed, one person often keeps two boxes and so two tracks
_TASKS = ("detect", "segment", "pose")


class _DetectorStatement(Statement, frozen=True):
    layout: str | None = None
    person_class: str | int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.layout is not None and self.layout.lower() not in LAYOUTS:
            raise ValueError(f"layout must be one of {', '.join(LAYOUTS)}")


class YoloDetector:
    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            self._session = onnx_session.start(path, cv2.getNumThreads())  # a process's share of the cores
        except Exception as error:  # onnxruntime's errors share no other base
            raise InputError(f"cannot load the detector {path}: {error}") from error
        metadata = {key: _value(text) for key, text in self._session.get_modelmeta().custom_metadata_map.items()}
        if (task := metadata.get("task", "detect")) not in _TASKS:
            raise InputError(f"the detector {path} is for the task {task!r}, not one of {', '.join(_TASKS)}")
        stated = read_statement(path, _DetectorStatement)
        self._read_input(metadata.get("imgsz"))
        self._people = self._person_classes(metadata.get("names"), stated.person_class)
        self._choose_layout(stated, metadata)

    def __call__(self, image: np.ndarray) -> Found:
        return self._detect(image, self._pixels)

    def _read_input(self, named_size: Any) -> None:
        inputs = self._session.get_inputs()
        if len(inputs) != 1 or len(inputs[0].shape) != 4 or inputs[0].shape[1] != 3:
            shapes = [given.shape for given in inputs]
            raise InputError(
                f"{self._path} is not a YOLO detector: it takes {shapes}, not one (1, 3, height, width) image"
            )
        self._input = inputs[0].name
        self._type = np.float16 if "float16" in inputs[0].type else np.float32
        named = named_size if isinstance(named_size, list) and len(named_size) == 2 else [None, None]
        height, width = (
            next(side for side in (*sides, _USUAL_SIDE) if isinstance(side, int) and side > 0)
            for sides in zip(inputs[0].shape[2:], named, strict=True)
        )
        self._size = width, height

    def _person_classes(self, names: Any, wanted: str | int | None) -> list[int]:
        """From the names that an Ultralytics export carries; COCO's 0 without them."""
        names = dict(enumerate(names)) if isinstance(names, list) else names if isinstance(names, dict) else {}
        if wanted is None and len(names) <= 1:
            return [0]
        if isinstance(wanted, int) and wanted >= 0 and (not names or wanted < len(names)):
            return [wanted]
        if people := [number for number, name in enumerate(names.values()) if is_person(name, wanted)]:
            return people
        raise InputError(
            f"the detector {self._path} has no class called {'person' if wanted is None else wanted}: "
            f"give the name or number of its people as person_class in {statement_path(self._path)}"
        )

    def _choose_layout(self, stated: _DetectorStatement, metadata: dict[str, Any]) -> None:
        """Choose the layout and the pixels. What the export leaves in doubt must prove itself on drawn people."""
        picture, people = trial.drawn_people(*self._size)
        pixels = stated.pixels()
        outputs = self._run(picture, pixels or RGB_FRACTIONS)
        shape = outputs[0].shape
        if len(shape) != 3 or shape[2] < 5:
            raise InputError(f"{self._path} is not a YOLO detector: its output has the shape {shape}")
        name, sure = (stated.layout.lower(), True) if stated.layout else recognise(outputs, self._size, metadata)
        self._layout = LAYOUTS[name]
        candidates = (pixels,) if pixels else self._layout.conventions
        try:
            with np.errstate(all="ignore"):  # the wrong pixels give wild numbers
                proven = next((each for each in candidates if trial.finds(*self._detect(picture, each), people)), None)
        except IndexError as error:
            raise InputError(
                f"the output of {self._path} has the shape {shape}, "
                f"which does not fit the layout {name} with people as class {max(self._people)}"
            ) from error
        if not (sure or proven):
            raise InputError(
                f"cannot tell how to read the detector {self._path}: its output has the shape {shape}, and read as "
                f"{name} it finds nobody in a test picture. If it has one of the layouts in docs/models.md, "
                f"state that in {statement_path(self._path)}"
            )
        self._pixels = proven or candidates[0]

    def _detect(self, image: np.ndarray, pixels: Pixels) -> Found:
        own, whole = np.array(image.shape[1::-1]), np.array(self._size)
        scale = whole / own if self._layout.placing == "stretch" else np.full(2, (whole / own).min())
        width, height = np.maximum(1, np.round(own * scale)).astype(int).tolist()
        left, top = (whole - (width, height)) // 2 if self._layout.placing == "centre" else (0, 0)
        padded = np.full((*self._size[::-1], 3), _PADDING, np.uint8)
        padded[top : top + height, left : left + width] = cv2.resize(image, (width, height))
        output = np.asarray(self._run(padded, pixels)[0][0], np.float32)
        boxes, scores = self._layout.read(output, self._people, self._size)
        sized = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])
        kept = np.array(cv2.dnn.NMSBoxes(sized.tolist(), scores.tolist(), LEAST_SCORE, _OVERLAP), int)
        return (boxes[kept] - [left, top, left, top]) / np.tile(scale, 2), scores[kept]

    def _run(self, picture: np.ndarray, pixels: Pixels) -> list[np.ndarray]:
        try:
            return self._session.run(None, {self._input: pixels.batch(picture[None]).astype(self._type, copy=False)})
        except Exception as error:
            raise InputError(f"the detector {self._path} does not run on one image: {error}") from error


def _value(text: str) -> Any:
    """Ultralytics writes each value of its metadata as Python prints it."""
    try:
        return ast.literal_eval(text)
    except ValueError, TypeError, SyntaxError:
        return text
