import hashlib
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import numpy as np
import pytest

from streamreid import Engine, InputError, StreamReidError
from streamreid.features.extractor import load_extractor, load_network, without_weights
from tests.identity.stage import Stage, numbers

onnx = pytest.importorskip("onnx")
pytest.importorskip("onnxruntime")
# Not `importorskip`: only the product may import it, as that keeps its telemetry off.
needs_openvino = pytest.mark.skipif(not find_spec("openvino"), reason="openvino is not installed")
MEAN = np.array([0.485, 0.456, 0.406]).reshape(1, 3, 1, 1) * 255
DEVIATION = np.array([0.229, 0.224, 0.225]).reshape(1, 3, 1, 1) * 255
BGR = np.array([10, 100, 250], np.uint8)
STANDARD = (BGR[::-1] - MEAN.ravel()) / DEVIATION.ravel()


def step(operator, *constants, **attributes):
    return operator, [np.asarray(value) for value in constants], attributes


def scaling(mean, deviation):
    return [step("Sub", np.float32(mean)), step("Div", np.float32(deviation))]


def mixing(matrix, offset=(0, 0, 0)):
    """A learned layer, which says nothing of the pixels that it was trained on."""
    return step("Conv", np.float32(matrix)[..., None, None], np.float32(offset))


SWAP = step("Gather", [2, 1, 0], axis=1)
CELLS = step("AveragePool", kernel_shape=[32, 32], strides=[32, 32])


def network(path, shape=("batch", 3, 256, 128), *, first=(), last=(CELLS,), flatten=True, **saving):
    """A real ONNX graph whose embedding, unless `last` is given, is the picture's mean colour in a grid of cells."""
    make, nodes, constants = onnx.helper, [], []
    for n, (operator, values, attributes) in enumerate([*first, *last, *[step("Flatten")] * flatten]):
        names = [f"c{n}.{index}" for index in range(len(values))]
        constants += map(onnx.numpy_helper.from_array, values, names, strict=True)
        nodes.append(make.make_node(operator, [f"v{n}", *names], [f"v{n + 1}"], **attributes))
    graph = make.make_graph(
        nodes,
        "cells",
        [make.make_tensor_value_info("v0", onnx.TensorProto.FLOAT, shape)],
        [make.make_tensor_value_info(f"v{len(nodes)}", onnx.TensorProto.FLOAT, None)],
        constants,
    )
    path.parent.mkdir(exist_ok=True)
    onnx.save(make.make_model(graph, opset_imports=[make.make_opsetid("", 13)], ir_version=8), path, **saving)
    return path


def openvino_network(path, shape="1,3,8,4", axes=(2, 3)):
    """A network in OpenVINO's format whose embedding is the picture's mean over `axes`."""

    def port(number, dimensions, precision="FP32"):
        sides = "".join(f"<dim>{side}</dim>" for side in dimensions.split(","))
        return f'<port id="{number}" precision="{precision}">{sides}</port>'

    def layer(number, kind, data="", inputs="", output=""):
        ports = f"<input>{inputs}</input>" * bool(inputs) + f"<output>{output}</output>" * bool(output)
        return f'<layer id="{number}" name="{number}" type="{kind}" version="opset1"><data {data}/>{ports}</layer>'

    layers = [
        layer(0, "Parameter", f'shape="{shape}" element_type="f32"', output=port(0, shape)),
        layer(1, "Const", 'element_type="i64" shape="2" offset="0" size="16"', output=port(0, "2", "I64")),
        layer(2, "ReduceMean", 'keep_dims="false"', port(0, shape) + port(1, "2", "I64"), port(2, "1,3")),
        layer(3, "Result", inputs=port(0, "1,3")),
    ]
    edge = '<edge from-layer="{}" from-port="{}" to-layer="{}" to-port="{}"/>'
    edges = "".join(edge.format(*ends) for ends in [(0, 0, 2, 0), (1, 0, 2, 1), (2, 2, 3, 0)])
    path.write_text(f'<net name="mean" version="11"><layers>{"".join(layers)}</layers><edges>{edges}</edges></net>')
    path.with_suffix(".bin").write_bytes(np.array(axes, "<i8").tobytes())
    return path


def in_two_files(folder, *first):
    saving = {"save_as_external_data": True, "location": "net.onnx.data", "size_threshold": 0}
    return network(folder / "net.onnx", first=first, **saving)


def load(path, statement=None):
    if statement is not None:
        path.with_name(f"{path.name}.toml").write_text(statement)
    return load_extractor(f"onnx:{path}")


def assert_sees(extractor, colour):
    """That the network's cells hold `colour`, in proportion, when it is given crops of BGR."""
    crops = np.zeros((3, *extractor.size[::-1], 3), np.uint8) + BGR
    expected = np.repeat(colour, extractor.length // 3)
    np.testing.assert_allclose(extractor.describe(crops), [expected / np.linalg.norm(expected)] * 3, atol=1e-4)


def name_in_saved_galleries(path):
    return f"onnx {hashlib.sha256(path.read_bytes()).hexdigest()[:12]}"


@pytest.mark.parametrize("first", [[], scaling(MEAN, DEVIATION)], ids=["torchreid", "FastReID"])
@pytest.mark.parametrize("shape", [("batch", 3, 256, 128), (1, 3, 384, 128), (2, 3, 256, 128), ("n", 3, "h", "w")])
def test_each_kind_of_export_gets_rgb_scaled_once(tmp_path, shape, first):
    extractor = load(network(tmp_path / "net.onnx", shape, first=first))
    assert_sees(extractor, STANDARD)
    assert extractor.name == name_in_saved_galleries(tmp_path / "net.onnx")


SHOWN = {
    "0 to 1": scaling(MEAN / 255, DEVIATION / 255),
    "divides by 255 first": [step("Div", np.float32(255)), *scaling(MEAN / 255, DEVIATION / 255)],
    "multiplies and adds": [step("Mul", np.float32(1 / DEVIATION)), step("Add", np.float32(-MEAN / DEVIATION))],
    "batch norm": [step("BatchNormalization", *np.float32([[1] * 3, [0] * 3, MEAN.ravel(), DEVIATION.ravel() ** 2]))],
    "BGR, swapped first": [SWAP, *scaling(MEAN, DEVIATION)],
    "BGR, swapped last": [*scaling(MEAN[:, ::-1], DEVIATION[:, ::-1]), SWAP],
    "only casts": [step("Cast", to=onnx.TensorProto.FLOAT16), step("Cast", to=onnx.TensorProto.FLOAT)],
}


@pytest.mark.parametrize("kind", SHOWN)
def test_the_convention_that_a_graph_shows_is_followed(tmp_path, kind):
    assert_sees(load(network(tmp_path / "net.onnx", first=SHOWN[kind])), STANDARD)
    assert_sees(load(in_two_files(tmp_path, *SHOWN[kind])), STANDARD)


UNCLEAR = {
    "127.5": scaling(127.5, 127.5),
    "255": [step("Div", np.float32(255))],
    "swap": [SWAP],
    "instance norm": [step("InstanceNormalization", np.ones(3, np.float32), np.zeros(3, np.float32))],
}


@pytest.mark.parametrize("kind", UNCLEAR)
def test_a_graph_that_hides_its_order_of_colours_is_refused(tmp_path, kind):
    with pytest.raises(InputError, match=r"RGB or BGR.*net\.onnx\.toml"):
        Engine(model=network(tmp_path / "net.onnx", first=UNCLEAR[kind]))


def trained_on(mean, deviation):
    """Layers that tell drawn people apart by the hue of their clothes, but only from pixels that are scaled so."""
    rows, hues = np.zeros((2, 1, 256, 128)), np.linspace(0, 2 * np.pi, 16, endpoint=False)
    rows[0, :, 60:120, 54:76] = rows[1, :, 135:160, 54:76] = 1
    tints = np.cos(hues[:, None] + np.array([0, 2, 4]) * np.pi / 3) / 20
    kernels = (tints[:, None, :, None, None] * rows / rows.sum((2, 3), keepdims=True)).reshape(-1, 3, 256, 128)
    to_levels = mixing(np.eye(3) * np.ravel(deviation), np.ravel(mean) * np.ones(3))
    return [to_levels, step("Clip", np.float32(0), np.float32(255)), step("Conv", np.float32(kernels)), step("Tanh")]


def test_the_guess_is_tried_on_drawn_people(tmp_path):
    load(network(tmp_path / "net.onnx", last=trained_on(MEAN, DEVIATION)))
    with pytest.raises(InputError, match=r"tells people apart with levels of 0 to 255.*net\.onnx\.toml"):
        load(network(tmp_path / "net.onnx", last=trained_on(0, 1)))
    load(tmp_path / "net.onnx", 'channels = "rgb"\nrange = 255')


@pytest.mark.parametrize("seed", range(8))
def test_a_network_that_prefers_no_scaling_keeps_the_guess(tmp_path, seed):
    random = np.random.default_rng(seed)
    layers = [mixing(random.normal(size=(8, 3)), random.normal(size=8) * seed), step("Relu"), CELLS]
    assert load(network(tmp_path / "net.onnx", last=layers)).name == name_in_saved_galleries(tmp_path / "net.onnx")


@pytest.mark.parametrize(
    ("first", "statement", "colour"),
    [
        (UNCLEAR["127.5"], 'channels = "rgb"\nrange = 255', BGR[::-1] - 127.5),
        (UNCLEAR["127.5"], '\ufeffchannels = "BGR"\r\nrange = 255.0\r\n', BGR - 127.5),
        ([], 'channels = "bgr"\nrange = 255\nmean = [104, 117, 123]', BGR - np.array([104, 117, 123])),
        ([], 'channels = "rgb"\nrange = 1\nmean = 0.5\ndeviation = [1, 0.5, 0.25]', (BGR[::-1] - 127.5) * [1, 2, 4]),
    ],
)
def test_a_stated_convention_is_followed(tmp_path, first, statement, colour):
    assert_sees(load(network(tmp_path / "net.onnx", first=first), statement), colour)


def test_the_name_changes_when_the_vectors_do(tmp_path):
    path = network(tmp_path / "net.onnx")
    torchreid = 'channels = "rgb"\nrange = 1\nmean = [0.485, 0.456, 0.406]\ndeviation = [0.229, 0.224, 0.225]'
    assert load(path, torchreid).name == name_in_saved_galleries(path)
    others = [torchreid.replace("rgb", "bgr"), 'channels = "rgb"\nrange = 1', 'channels = "rgb"\nrange = 255']
    assert len({load(path, statement).name for statement in [torchreid, *others]}) == 4
    path = network(tmp_path / "bgr.onnx", first=SHOWN["BGR, swapped first"])
    assert load(path).name != load(path, 'channels = "rgb"\nrange = 255').name == name_in_saved_galleries(path)


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("channels = bgr", "cannot read"),
        ('channels = "bgr"', "both channels and range"),
        ("mean = 127.5", "both channels and range"),
        ('channels = "gbr"\nrange = 1', '"rgb" or "bgr"'),
        ('channels = "rgb"\nrange = 256', "1 or 255"),
        ('channels = "rgb"\nrange = 1\nstd = 0.5', "unknown field `std`"),
        ('channels = "rgb"\nrange = 1\nmean = [0.5, 0.5]', "length 3"),
        ('channels = "rgb"\nrange = 1\ndeviation = 0', "on the scale of"),
        ('channels = "rgb"\nrange = 1\nmean = nan', "on the scale of"),
        ('channels = "rgb"\nrange = 1\nmean = 127.5', "on the scale of"),
        ('channels = "rgb"\nrange = 255\nmean = 0.5\ndeviation = 0.5', "on the scale of"),
        ('layout = "yolox"', "unknown field `layout`"),
    ],
)
def test_a_wrong_statement_is_refused(tmp_path, statement, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        load(network(tmp_path / "net.onnx"), statement)
    assert "net.onnx.toml" in str(refusal.value)


def test_weights_in_a_second_file_are_part_of_the_name(tmp_path):
    gains = {"one": [1, 2, 3], "copy": [1, 2, 3], "other": [3, 2, 1]}
    one, copy, other = (in_two_files(tmp_path / name, mixing(np.diag(gain))) for name, gain in gains.items())
    assert one.read_bytes() == other.read_bytes()
    assert load(one).name == load(copy).name != load(other).name
    other.with_name("net.onnx.data").unlink()
    with pytest.raises(InputError, match=r"net\.onnx\.data"):
        load(other)


def test_the_name_without_weights_can_be_recovered(tmp_path):

    path = in_two_files(tmp_path, mixing(np.eye(3)))
    assert without_weights(f"colour + {load(path).name}") == f"colour + {name_in_saved_galleries(path)}"


def test_an_engine_with_a_model_knows_people_again(tmp_path):
    stage = Stage(Engine(model=network(tmp_path / "net.onnx")))
    before = numbers(stage.walk({1: 0, 2: 1, 3: 2}))
    stage.wait(20)
    assert numbers(stage.walk({4: 2, 5: 1, 6: 0})) == before[::-1]


def test_a_wrong_model_is_refused_with_its_cause(tmp_path):
    (tmp_path / "weights.pth").write_bytes(b"PK\x03\x04 not a graph")
    (tmp_path / "empty.onnx").touch()
    for model, cause in [
        (tmp_path / "empty.onnx", "not an ONNX model"),
        (tmp_path / "absent.onnx", "cannot read the model"),
        (tmp_path / "weights.pth", "not an ONNX model"),
        (network(tmp_path / "grey.onnx", (1, 1, 256, 128)), r"\(batch, 3, height, width\)"),
        (network(tmp_path / "map.onnx", flatten=False), "not a re-identification network"),
    ]:
        with pytest.raises(InputError, match=cause):
            Engine(model=model)


def test_a_gallery_named_without_the_weights_opens_and_is_then_tied_to_them(tmp_path):

    gains = {"one": [1, 1, 1], "other": [3, 2, 1]}
    one, other = (in_two_files(tmp_path / name, mixing(np.diag(gain))) for name, gain in gains.items())
    old = Engine(model=one)
    old.describer.space = without_weights(old.describer.space)
    before = numbers(Stage(old).walk({1: 0, 2: 1, 3: 2}))
    engine = Engine(model=one)
    engine.saved.restore(old.saved.site(), old.saved.take_changes()[0].values(), old.saved.next_identity)
    records, _ = engine.saved.take_changes()
    assert sorted(records) == sorted(before)
    assert numbers(Stage(engine).walk({4: 2, 5: 1, 6: 0})) == before[::-1]
    with pytest.raises(StreamReidError, match="made with the extractor"):
        Engine(model=other).saved.restore(old.saved.site(), records.values(), old.saved.next_identity)


@needs_openvino
def test_an_openvino_network_gets_bgr_levels_unless_others_are_stated(tmp_path):
    usual = load_network(path := openvino_network(tmp_path / "net.xml"))
    assert (usual.size, usual.length) == ((4, 8), 3)
    crops = np.broadcast_to(BGR, (2, 8, 4, 3))
    assert usual.describe(crops[:0]).shape == (0, 3)
    with ThreadPoolExecutor(2) as pool:
        for vectors in pool.map(usual.describe, [crops] * 4):
            np.testing.assert_allclose(vectors, [BGR / np.linalg.norm(BGR)] * 2, atol=0.01)
    (tmp_path / "net.xml.toml").write_text('channels = "rgb"\nrange = 1')
    stated = load_network(path)
    np.testing.assert_allclose(stated.describe(crops)[0], BGR[::-1] / np.linalg.norm(BGR), atol=0.01)
    other_weights = load_network(openvino_network(tmp_path / "other.xml", axes=(3, 2)))
    assert len({usual.name, stated.name, other_weights.name}) == 3


@needs_openvino
def test_a_wrong_openvino_network_is_refused_with_its_cause(tmp_path):
    openvino_network(tmp_path / "alone.xml").with_suffix(".bin").unlink()
    openvino_network(tmp_path / "junk.xml").write_text("<html>")
    for model, cause in [
        (tmp_path / "alone.xml", r"cannot read .*alone\.bin"),
        (tmp_path / "junk.xml", "not a model that OpenVINO can run"),
        (openvino_network(tmp_path / "grey.xml", "1,1,8,4"), r"\(1, 3, height, width\)"),
        (openvino_network(tmp_path / "map.xml", axes=(0, 1)), "not a re-identification network"),
    ]:
        with pytest.raises(InputError, match=cause):
            load_network(model)
