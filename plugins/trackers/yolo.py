"""People from a YOLO detector exported to ONNX."""

import re
from pathlib import Path

import cv2
import numpy as np
import onnxruntime

from streamreid.errors import InputError
from streamreid.inputs.rows import is_person

_USUAL_SIDE = 640  # for an export that takes any size
_PADDING = 114  # the grey that YOLO is trained with
_LEAST_SCORE = 0.1  # ByteTrack uses weak detections to carry a track through an occlusion
_OVERLAP = 0.6
_MOST_DETECTIONS = 1000  # an output with more rows than this holds anchors, not finished detections


class YoloDetector:
    def __init__(self, path: Path) -> None:
        self._path = path
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # leave idle cores to the service
        try:
            self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors share no other base
            raise InputError(f"cannot load the detector {path}: {error}") from error
        inputs = self._session.get_inputs()
        if len(inputs) != 1 or len(inputs[0].shape) != 4 or inputs[0].shape[1] != 3:
            shapes = [given.shape for given in inputs]
            raise InputError(f"{path} is not a YOLO detector: it takes {shapes}, not one (1, 3, height, width) image")
        self._input = inputs[0].name
        self._type = np.float16 if "float16" in inputs[0].type else np.float32
        self._height, self._width = (side if isinstance(side, int) else _USUAL_SIDE for side in inputs[0].shape[2:])
        self._person = self._person_class()
        self(np.zeros((self._height, self._width, 3), np.uint8))  # so that a wrong model is refused now

    def __call__(self, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scale = min(self._height / image.shape[0], self._width / image.shape[1])
        height, width = (max(1, round(side * scale)) for side in image.shape[:2])
        top, left = (self._height - height) // 2, (self._width - width) // 2
        padded = np.full((self._height, self._width, 3), _PADDING, np.uint8)
        padded[top : top + height, left : left + width] = cv2.resize(image, (width, height))
        blob = cv2.dnn.blobFromImage(padded, 1 / 255, swapRB=True).astype(self._type, copy=False)
        try:
            output = self._session.run(None, {self._input: blob})[0]
        except Exception as error:
            raise InputError(f"the detector {self._path} does not run on one image: {error}") from error
        boxes, scores = self._people(np.asarray(output, np.float32))
        sized = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])
        kept = np.array(cv2.dnn.NMSBoxes(sized.tolist(), scores.tolist(), _LEAST_SCORE, _OVERLAP), int)
        return (boxes[kept] - [left, top, left, top]) / scale, scores[kept]

    def _person_class(self) -> int:
        """From the names that an Ultralytics export carries; COCO's 0 without them."""
        names = re.findall(r"(\d+): '([^']*)'", self._session.get_modelmeta().custom_metadata_map.get("names", ""))
        people = [int(number) for number, name in names if is_person(name)]
        if len(names) > 1 and not people:
            raise InputError(f"the detector {self._path} has no class called person")
        return people[0] if people else 0

    def _people(self, output: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Corners and scores, in the network's pixels."""
        if output.ndim != 3 or min(output.shape[1:]) < 5:
            raise InputError(f"{self._path} is not a YOLO detector: its output has the shape {output.shape}")
        rows = output[0]
        finished = rows.shape[1] == 6 and len(rows) <= _MOST_DETECTIONS
        if finished:  # YOLOv10, YOLO26 and exports with nms=True: corners, score, class
            scores = np.where(rows[:, 5] == self._person, rows[:, 4], 0)
        elif rows.shape[0] < rows.shape[1]:  # YOLOv8 and 11, by column: centre, size, a score for each class
            rows = rows.T
            scores = rows[:, 4 + self._person]
        else:  # YOLOv5 and 7: centre, size, objectness, a score for each class
            scores = rows[:, 4] * rows[:, 5 + self._person :][:, :1].prod(axis=1)
        boxes, scores = rows[scores > _LEAST_SCORE, :4], scores[scores > _LEAST_SCORE]
        if not finished:
            boxes = np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2])
        return boxes, scores
