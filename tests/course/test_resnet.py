"""ResNet-18. The trained weights are downloaded once, and then come from the hub's cache."""

import sys
from dataclasses import replace

import huggingface_hub
import numpy as np
import onnx
import pytest
from PIL import Image
from safetensors.numpy import save_file

import clkit
from clkit.bench.peers import layers as peers
from clkit.bench.peers.network import onnx_graph
from clkit.bench.suites import SUITES
from clkit.course import photograph, resnet
from clkit.course.resnet import ResNet18
from clkit.models.resnet import layers
from clkit.runtime.devices.selection import resolve


@pytest.fixture(scope="module")
def trained():
    return ResNet18.pretrained()


@pytest.fixture(scope="module")
def seeded():
    return ResNet18.seeded()


@pytest.mark.parametrize(("name", "label"), [("chelsea", 285), ("coffee", 967)])
@pytest.mark.quick(1)
def test_photographs_are_classified_as_onnxruntime_does(trained, name, label):
    images = resnet.prepare(photograph(name))
    (judge,) = peers.onnxruntime(lambda _: onnx_graph(trained, 1, onnx), {"images": images})
    want = judge.start().result(...)
    assert want.base.flags.owndata, "The session that held its memory is gone."
    np.testing.assert_allclose(trained(images), want, rtol=0, atol=1e-3)
    best, second = trained.classify(photograph(name), top=2)
    assert best.label == label
    assert 1 > best.probability > 0.5 > second.probability > 0


def test_class_names():
    names = resnet.class_names()
    assert (len(names), names[285], names[967]) == (1000, "Egyptian cat", "espresso")


def test_the_data_stays_on_the_device(seeded):
    plan = seeded.plan(resnet.prepare(photograph()))
    assert [(b.name, b.role) for b in plan.buffers if b.role in ("input", "output")] == [
        ("images", "input"),
        ("fc", "output"),
    ]
    assert plan.flops == pytest.approx(3.63e9, rel=0.01)
    with plan.load() as loaded:
        loaded.run()
        want = clkit.ops.max_pool2d.reference(loaded.read("conv1"), 3, 2, 1)
        assert (loaded.read("maxpool") == want).all()
        assert clkit.check(loaded.result(), plan.reference(), rtol=1e-4, atol=1e-4)


def test_the_profile_shows_where_winograd_is_used(seeded, device):
    profile = seeded.profile(resnet.prepare(photograph()), seconds=0)
    tiled = [layer.name for layer in profile if layer.winograd]
    strided = {f"layer{stage}.0.conv1" for stage in (2, 3, 4)}
    # Whether the last stage's heavy weights repay it depends on the processor.
    earlier = {name for name in tiled if not name.startswith("layer4")}
    assert (len(profile), len(earlier - strided)) == (31, 10)
    assert ("layer2.0.conv1" in tiled) == (device.kind == "cpu")
    assert len(profile.plot().axes[0].patches) == 31 + len(tiled)


@pytest.mark.slow
def test_the_benchmarks_peers_compute_the_same_batch(device):
    job = SUITES["network"](device)[-1].prepare(device)
    for got in (job.plan.run()[job.sample], *(p.start().result(job.sample) for p in job.peers)):
        assert np.linalg.norm(got - job.want) < 1e-3 * np.linalg.norm(job.want)


def test_a_tiny_variance_folds_with_epsilon(seeded):
    weights = seeded.weights | {"bn1.running_var": np.full(64, 6e-45, np.float32)}
    scale = weights["bn1.weight"].astype(float) / np.sqrt(1e-5)
    want = weights["conv1.weight"] * scale[:, None, None, None]
    np.testing.assert_allclose(layers.folded(layers.stem(), weights)["w"], want, rtol=1e-6)


def test_weights_from_a_file_or_its_folder(seeded, tmp_path):
    halves = {name: array.astype("float16") for name, array in seeded.weights.items()}
    save_file(halves, tmp_path / "model.safetensors")
    for path in (tmp_path, str(tmp_path / "model.safetensors")):
        assert (ResNet18.pretrained(path).weights["fc.weight"] == halves["fc.weight"]).all()


def test_missing_weights_say_how_to_get_them(monkeypatch, tmp_path):
    def offline(*_, **__):
        raise ConnectionError

    (tmp_path / "page.html").write_text("<html>")
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    for path in (None, tmp_path / "absent", tmp_path / "page.html"):
        with pytest.raises(clkit.Error, match=r"timm/resnet18\.a1_in1k.*pass its path"):
            ResNet18.pretrained(path)
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(clkit.Error, match=r"pip install '\.\[models\]'"):
        ResNet18.pretrained()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda w: {f"module.{name}": w[name] for name in w}, "lack conv1.weight"),
        (lambda w: w | {"layer1.2.conv1.weight": 0}, "deeper ResNet"),
        (lambda w: w | {"conv1.weight": np.zeros((64, 1, 7, 7))}, r"shape \(64, 1, 7, 7\)"),
        (lambda w: "model.safetensors", r"pretrained\(path\)"),
    ],
)
def test_other_weights_are_refused(seeded, change, message):
    with pytest.raises(clkit.ArgumentError, match=message):
        ResNet18(change(seeded.weights))


def test_a_photograph_in_any_form_is_prepared_alike(tmp_path):
    floats = photograph()
    pixels = np.rint(floats * 255).astype("uint8").transpose(1, 2, 0)
    image, turned = Image.fromarray(pixels), Image.Exif()
    turned[0x0112] = 6  # as a camera that was held upright records it
    image.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "turned.png", exif=turned)
    for form in (pixels, pixels.astype(int), image.convert("RGBA"), tmp_path / "turned.png"):
        assert (resnet.prepare(form) == resnet.prepare(floats)).all()

    grey = pixels[:, :, 0]
    Image.fromarray(grey.astype("uint16") * 257).save(tmp_path / "deep.png")
    assert (resnet.prepare(tmp_path / "deep.png") == resnet.prepare(grey)).all()


def test_unclear_photographs_are_refused(seeded, tmp_path):
    for bad, message in (
        (photograph() * 255, "out of range"),
        (np.zeros((1, 3, 9, 9)), "has shape"),
        (tmp_path / "absent.png", "Cannot read"),
        ([[1, 2], [3]], "Cannot read a list"),
    ):
        with pytest.raises(clkit.ArgumentError, match=message):
            resnet.prepare(bad)
    with pytest.raises(clkit.ArgumentError, match=r"resnet\.prepare"):
        seeded(photograph()[np.newaxis])


def test_loaded_weights_are_not_a_path():
    with pytest.raises(clkit.ArgumentError, match=r"ResNet18\(weights\)"):
        ResNet18.pretrained({})


@pytest.mark.parametrize(
    ("suffix", "transparent"), [("pgm", None), ("png", None), ("png", 100), ("tiff", None)]
)
def test_a_16_bit_picture_gives_what_its_8_bit_twin_does(tmp_path, suffix, transparent):
    grey = np.resize(np.arange(0, 250, 50, dtype="uint8"), (32, 32))
    paths = tmp_path / f"8.{suffix}", tmp_path / f"16.{suffix}"
    for path, scale in zip(paths, (np.uint8(1), np.uint16(257)), strict=True):
        key = {} if transparent is None else {"transparency": transparent * int(scale)}
        Image.fromarray(grey * scale).save(path, **key)
    np.testing.assert_array_equal(*map(resnet.prepare, paths))


def test_floats_in_a_file_are_read_as_in_an_array_and_large_integers_are_refused(tmp_path):
    grey = np.linspace(0, 1, 64, dtype="float32").reshape(8, 8)
    Image.fromarray(grey).save(tmp_path / "floats.tiff")
    np.testing.assert_array_equal(resnet.prepare(tmp_path / "floats.tiff"), resnet.prepare(grey))
    picture = Image.fromarray((grey * 255).astype("uint8"))
    np.testing.assert_array_equal(resnet.prepare(picture.convert("F")), resnet.prepare(picture))
    with pytest.raises(clkit.ArgumentError, match="out of range"):
        resnet.prepare(Image.fromarray((grey * 1e6).astype("int32")))


@pytest.mark.thorough
@pytest.mark.parametrize("cores", [1, 5])
def test_one_launch_gives_what_the_layers_give(seeded, cores):
    cpu = replace(resolve("cpu"), compute_units=cores)
    images = np.random.default_rng(0).standard_normal((1, 3, 224, 224), "float32")
    layers, fused = (seeded.plan(images, fused=one, device=cpu) for one in (False, True))
    assert len(fused.launches) == 1
    with layers.load() as apart, fused.load() as together:
        apart.run()
        for _ in range(5):
            together.run()
            for name in "layer2.0.add", "fc":
                np.testing.assert_array_equal(together.read(name), apart.read(name))
    with pytest.raises(clkit.Unsupported, match="Only a CPU with PoCL"):
        seeded.plan(images, fused=True, device="interpreter")
