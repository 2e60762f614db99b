"""What an ONNX graph shows of itself: where its weights are, and what it does to pixels before its first layer."""

import hashlib
import math
from pathlib import Path

import onnx
from onnx.external_data_helper import ExternalDataInfo, load_external_data_for_model, uses_external_data

# Operators that only scale, convert or reorder pixels.
_PREPARING = frozenset(
    ("Add", "Sub", "Mul", "Div", "BatchNormalization", "InstanceNormalization", "Clip", "Cast", "Identity", "Resize")
) | {"Gather", "Slice", "Split", "Concat", "Squeeze", "Unsqueeze", "Transpose"}
_FEW = 4  # values in a constant, one for each channel or axis; a larger one is a layer's weights


def weights_digest(model: onnx.ModelProto, folder: Path) -> str | None:
    """A digest of the other files in which the model keeps weights, if there are any."""
    tensors = [*model.graph.initializer, *(attribute.t for node in model.graph.node for attribute in node.attribute)]
    locations = dict.fromkeys(ExternalDataInfo(tensor).location for tensor in tensors if uses_external_data(tensor))
    digest = hashlib.sha256()
    for location in locations:
        with (folder / location).open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:12] if locations else None


def preparation(model: onnx.ModelProto, folder: Path, source: str) -> bytes | None:
    """A model of the steps from the input `source` to the first layer, whose output is float32; None without any."""
    graph, pixels = model.graph, {source}
    weights = {tensor.name for tensor in graph.initializer if math.prod(tensor.dims) > _FEW}
    steps, last = [], graph.output[0].name
    for node in graph.node:
        taken = [name for name in node.input if name in pixels]
        if taken and node.op_type != "Shape":
            if node.op_type not in _PREPARING or weights.intersection(node.input):
                last = taken[0]
                break
            pixels.update(node.output)
        steps.append(node)
    if last == source:
        return None
    steps.append(onnx.helper.make_node("Cast", [last], [f"{last} prepared"], to=onnx.TensorProto.FLOAT))
    used = {name for node in steps for name in node.input}
    start = onnx.helper.make_graph(
        steps,
        "preparation",
        [entry for entry in graph.input if entry.name in used],
        [onnx.helper.make_tensor_value_info(f"{last} prepared", onnx.TensorProto.FLOAT, None)],
        [tensor for tensor in graph.initializer if tensor.name in used],
    )
    part = onnx.helper.make_model(start, opset_imports=model.opset_import, ir_version=model.ir_version)
    load_external_data_for_model(part, str(folder))
    return part.SerializeToString()
