"""The one place where onnxruntime is loaded, so that it is always loaded with its telemetry off."""

import os
from pathlib import Path

# Its Linux builds report to Microsoft and keep a device id under the home folder, unless this is set as they load.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

from onnxruntime import InferenceSession, SessionOptions

__all__ = ["InferenceSession", "start"]


def start(model: str | Path | bytes, threads: int) -> InferenceSession:
    options = SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # leave idle cores to the service
    options.log_severity_level = 4  # a failure is raised as well
    return InferenceSession(model, options, providers=["CPUExecutionProvider"])
