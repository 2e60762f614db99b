"""A picture that stayed compressed has exactly the pixels of a decoder that takes every packet, for far less work."""

import os
import random
import subprocess
import threading
from contextlib import closing, suppress
from itertools import islice

import av
import numpy as np
import pytest

from streamreid.cameras.sources import chains, converting, seeking, video
from streamreid.cameras.sources.converting import Converter, DecodedImage
from streamreid.cameras.sources.decoding import Pictures
from streamreid.cameras.video import open_video
from streamreid.inputs.lazy_image import PackedImage, Undecodable
from streamreid.synthetic.crossing import write_recording
from tests.feed.support import needs

pytestmark = needs("ffmpeg")

_X265 = "-c:v libx265 -preset ultrafast -x265-params log-level=none:keyint=20"
CODINGS = {
    "camera.ts": "-g 20 -bf 0",
    "pyramid.mp4": "-g 20 -x264-params b-adapt=0",
    "one key frame.mkv": "-g 500",
    "open.ts": "-x264-params keyint=18:open-gop=1:b-adapt=0",
    "refresh.ts": "-bf 0 -x264-params keyint=10:intra-refresh=1",
    "flash.flv": "-g 20",
    "hevc.mp4": _X265,
    "layers.ts": _X265 + ":temporal-layers=3",
    "jpeg.mkv": "-c:v mjpeg",
}


@pytest.fixture(scope="module")
def coded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("codings")
    source = write_recording(folder, 70)[0]

    def code(name, options=None):
        if not (folder / name).exists():
            coding = (options or CODINGS[name]).split()
            usual = ["-vf", "scale=250:160,noise=alls=8:allf=t", "-c:v", "libx264", "-preset", "veryfast"]
            usual += ["-sc_threshold", "0"]
            subprocess.run(["ffmpeg", "-loglevel", "fatal", "-i", source, *usual, *coding, folder / name], check=True)
        return folder / name

    return code


def decoded(path):
    with av.open(str(path)) as file:
        frames = []
        for packet in file.demux(video=0):
            with suppress(av.FFmpegError):
                frames += packet.decode()
    return list(map(Converter(frames[0]).whole, frames))


def lazy(path):
    with closing(open_video(str(path))) as source:
        return [source.lazy_image() for _ in iter(source.grab, False)]


def assert_same(images, expected, order=None):
    assert len(images) == len(expected)
    for index in order or range(len(images)):
        assert np.array_equal(images[index], expected[index]), index


@pytest.mark.parametrize("name", CODINGS)
@pytest.mark.parametrize("threads", [1, 3])
def test_any_picture_in_any_order(coded, name, threads, monkeypatch):
    monkeypatch.setattr(video, "_THREAD_PIXELS", 1)
    monkeypatch.setattr(video.cv2, "getNumThreads", lambda: threads)
    images, expected, chance = lazy(coded(name)), decoded(coded(name)), random.Random(0)
    assert all(isinstance(image, PackedImage) for image in images)
    assert_same(images, expected, sorted(chance.sample(range(70), 12)) + chance.sample(range(70), 12))
    assert_same(images, expected)


@pytest.mark.parametrize("name", [name for name in CODINGS if name.endswith(".ts")] + ["flash.flv", "jpeg.mkv"])
def test_a_live_picture_can_be_decoded_as_soon_as_it_is_given_and_no_packet_twice(coded, name, taken, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=(coded(name).read_bytes(),)).start()
    with closing(open_video(str(pipe))) as source:
        assert source.live
        images = [source.retrieve() if number % 5 == 4 else None for number, _ in enumerate(iter(source.grab, False))]
    assert_same(images, decoded(coded(name)), range(4, 70, 5))
    assert len(taken) == len(set(taken))


def test_only_what_a_picture_builds_on_is_decoded(coded, taken):
    images = lazy(coded("camera.ts"))
    assert taken == []
    images[43][:9, :9], images[43][5:, 5:], images[45][:9, :9]
    assert taken == [40, 41, 42, 43, 44, 45]
    taken.clear()
    lazy(coded("pyramid.mp4"))[16][:9, :9]
    assert len(taken) <= 12  # of the 17 up to it, half of which nothing refers to, and 2 that a decoder looks ahead


def test_a_viewer_that_runs_ahead_costs_the_crops_nothing(coded, taken):
    images = lazy(coded("camera.ts"))
    images[5][:9, :9]
    viewer = threading.Thread(target=np.asarray, args=(images[65],))
    viewer.start()
    viewer.join()
    taken.clear()
    images[6][:9, :9]
    assert len(taken) == 1


@pytest.mark.parametrize("form", ["yuv420p", "yuvj420p", "yuvj422p", "yuv444p", "yuv420p10le", "gray"])
@pytest.mark.parametrize("size", [(250, 160), (251, 161)])
def test_a_part_has_the_colours_of_the_whole(form, size, monkeypatch):
    chance = np.random.default_rng(0)
    frame = av.VideoFrame.from_ndarray(chance.integers(256, size=(*size[::-1], 3), dtype=np.uint8), "bgr24")
    frame = frame.reformat(format=form)
    frame.colorspace = 1  # BT.709, which is not the default
    image = DecodedImage(frame, Converter(frame))
    whole = np.asarray(image)
    if form == "yuv420p" and size[0] == 250:
        monkeypatch.delattr(converting.Converter, "whole")
    for _ in range(60):
        (left, right), (top, bottom) = (np.sort(chance.choice(side + 1, 2, replace=False)) for side in size)
        assert np.array_equal(image[top:bottom, left:right], whole[top:bottom, left:right])


def test_a_change_of_size_and_of_reordering_and_a_clock_that_starts_again(coded, tmp_path):
    parts = [coded("camera.ts"), *2 * [coded("small.ts", "-vf scale=128:96 -g 20")], coded("camera.ts")]
    (joined := tmp_path / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    images = lazy(joined)
    assert all(isinstance(image, PackedImage) for image in images)
    assert_same(images, decoded(joined), [*range(279, 0, -7), *range(280)])


@pytest.mark.parametrize("name", [name for name in CODINGS if name.endswith(".ts")])
def test_a_stream_that_is_joined_between_key_frames(coded, tmp_path, name):
    data = coded(name).read_bytes()
    (cut := tmp_path / "cut.ts").write_bytes(data[len(data) // 3 // 188 * 188 :])
    assert_same(images := lazy(cut), decoded(cut))
    with closing(open_video(str(cut))) as source:
        assert 0 < len(source.times()) == len(images) < 70


def rewritten(source, target, change):
    """`change` is given each packet and its number, and returns the bytes to write for it."""
    with av.open(str(source)) as old, av.open(str(target), "w") as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for number, packet in enumerate(islice(old.demux(video=0), 70)):
            copy = seeking.padded(change(packet, number), packet.pts)
            copy.dts, copy.time_base, copy.is_keyframe = packet.dts, packet.time_base, packet.is_keyframe
            copy.stream = stream
            new.mux(copy)
    return target


@pytest.mark.parametrize("since", [0, 30])
def test_stamps_that_do_not_tell_the_order_are_not_trusted(coded, tmp_path, since):
    def stamp(packet, number):
        if number >= since:
            packet.pts = packet.dts + 1024 if since == 0 else packet.pts // 2048 * 2048 + 2048
        return bytes(packet)

    path = rewritten(coded("pyramid.mp4"), tmp_path / "stamps.mkv", stamp)
    assert_same(lazy(path), decoded(coded("pyramid.mp4")))


def test_a_first_packet_without_a_stamp_as_over_rtsp(coded):
    with av.open(str(coded("pyramid.mp4"))) as file:
        packets = list(islice(file.demux(video=0), 70))
        packets[0].pts = None
        images = [image for image, _ in Pictures(file.streams.video[0], iter([*packets, None]), 1)]
    assert all(isinstance(image, PackedImage) for image in images)
    assert_same(images, decoded(coded("pyramid.mp4")))


def test_parameter_sets_that_are_sent_only_once(coded):
    images = lazy(path := coded("once.h264", "-g 20 -bf 0"))
    data = path.read_bytes()
    settings = data[: data.index(b"\0\0\1\x06")].rstrip(b"\0")
    path.write_bytes(settings + data.replace(settings, b""))
    assert data.count(settings) == 4
    assert_same(lazy(path), images, [65, 25])


def test_damage_shifts_no_other_picture(coded, tmp_path):
    def damage(packet, number):
        return bytes(packet)[:5] + b"\0\0\3\0\0\3\0\1" * 9 if number in (25, 39) else bytes(packet)

    good = coded("camera.mkv", CODINGS["camera.ts"])
    images = lazy(rewritten(good, tmp_path / "damaged.mkv", damage))
    for number in (25, 39):
        with pytest.raises(Undecodable):
            images[number][:9, :9]
    assert_same(images, decoded(good), [24, *range(40, 70)])


def test_key_frames_that_are_too_far_apart_to_keep(coded, monkeypatch):
    path = coded("one key frame.mkv")
    for module in (chains, video):
        monkeypatch.setattr(module, "CHAIN_BYTES", path.stat().st_size // 2)
    images = lazy(path)
    assert images[-1].earlier_bytes <= chains.CHAIN_BYTES
    assert_same(images, decoded(path), [69])
    with pytest.raises(Undecodable):
        np.asarray(images[3])
