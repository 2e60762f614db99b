import numpy as np
import pytest

from streamreid import Engine, InputError
from streamreid.features.extractor import load_extractor
from tests.identity.stage import Stage, numbers

onnx = pytest.importorskip("onnx")
pytest.importorskip("onnxruntime")
MEAN = np.array([0.485, 0.456, 0.406]).reshape(1, 3, 1, 1) * 255
DEVIATION = np.array([0.229, 0.224, 0.225]).reshape(1, 3, 1, 1) * 255


def network(path, shape=("batch", 3, 256, 128), *, scales_itself=False, flatten=True):
    """A real ONNX graph whose embedding is the picture's mean colour in a grid of cells."""
    make = onnx.helper
    steps = [("Sub", ["mean"], {}), ("Div", ["deviation"], {})] * scales_itself
    steps += [("AveragePool", [], {"kernel_shape": [32, 32], "strides": [32, 32]})] + [("Flatten", [], {})] * flatten
    nodes = [make.make_node(op, [f"v{n}", *more], [f"v{n + 1}"], **how) for n, (op, more, how) in enumerate(steps)]
    constants = {"mean": MEAN, "deviation": DEVIATION} if scales_itself else {}
    graph = make.make_graph(
        nodes,
        "cells",
        [make.make_tensor_value_info("v0", onnx.TensorProto.FLOAT, shape)],
        [make.make_tensor_value_info(f"v{len(steps)}", onnx.TensorProto.FLOAT, None)],
        [onnx.numpy_helper.from_array(value.astype(np.float32), name) for name, value in constants.items()],
    )
    onnx.save(make.make_model(graph, opset_imports=[make.make_opsetid("", 13)], ir_version=8), path)
    return path


@pytest.mark.parametrize("scales_itself", [False, True], ids=["torchreid", "FastReID"])
@pytest.mark.parametrize("shape", [("batch", 3, 256, 128), (1, 3, 384, 128), (2, 3, 256, 128), ("n", 3, "h", "w")])
def test_each_kind_of_export_gets_rgb_scaled_once(tmp_path, shape, scales_itself):
    extractor = load_extractor(f"onnx:{network(tmp_path / 'net.onnx', shape, scales_itself=scales_itself)}")
    crops = np.zeros((3, *extractor.size[::-1], 3), np.uint8) + np.array([10, 100, 250], np.uint8)
    expected = np.repeat((np.array([250, 100, 10]) - MEAN.ravel()) / DEVIATION.ravel(), extractor.length // 3)
    np.testing.assert_allclose(extractor.describe(crops), [expected / np.linalg.norm(expected)] * 3, atol=1e-4)


def test_an_engine_with_a_model_knows_people_again(tmp_path):
    stage = Stage(Engine(model=network(tmp_path / "net.onnx")))
    before = numbers(stage.walk({1: 0, 2: 1, 3: 2}))
    stage.wait(20)
    assert numbers(stage.walk({4: 2, 5: 1, 6: 0})) == before[::-1]


def test_a_wrong_model_is_refused_with_its_cause(tmp_path):
    (tmp_path / "weights.pth").write_bytes(b"PK\x03\x04 not a graph")
    for model, cause in [
        (tmp_path / "absent.onnx", "cannot read the model"),
        (tmp_path / "weights.pth", "not an ONNX model"),
        (network(tmp_path / "grey.onnx", (1, 1, 256, 128)), r"\(batch, 3, height, width\)"),
        (network(tmp_path / "map.onnx", flatten=False), "not a re-identification network"),
    ]:
        with pytest.raises(InputError, match=cause):
            Engine(model=model)
