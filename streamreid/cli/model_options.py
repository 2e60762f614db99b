"""The options that choose models, for every command that takes one."""

from typing import Annotated

from typer import Option

Model = Annotated[
    str | None,
    Option(metavar="NAME|FILE", help="A re-identification network: omz-0277, omz-0288, or a file of ONNX or OpenVINO."),
]
DETECTOR_HELP = "What finds people: yolox-nano, yolox-tiny, yolox-s, motion, or a YOLO or RT-DETR file as ONNX."
Detector = Annotated[str | None, Option(metavar="NAME|FILE", help=DETECTOR_HELP, show_default="yolox-nano")]
