"""Counts of the service's work, and their Prometheus form."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from typing import get_args

import prometheus_client
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from streamreid.service import protocol

_RECENT = 2_000  # frames behind the latency percentiles
_BUCKETS = (0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0)  # seconds


class Counters:
    """Written by the loop alone."""

    def __init__(self) -> None:
        self.frames = self.crops = self.shed_frames = self.shed_crops = self.refused = 0
        self.stages = protocol.Timing()
        self.histogram = prometheus_client.Histogram(
            "streamreid_latency_seconds", "From a frame's arrival to its decisions", buckets=_BUCKETS, registry=None
        )
        self._recent: deque[float] = deque(maxlen=_RECENT)

    def add(self, timing: protocol.Timing, latency: float) -> None:
        self.frames += 1
        stages = self.stages
        stages.queue += timing.queue
        stages.features += timing.features
        stages.search += timing.search
        stages.fusion += timing.fusion
        stages.publish += timing.publish
        self._recent.append(latency)
        self.histogram.observe(latency)

    def latency(self) -> tuple[float, float, float]:
        """The median, 99th percentile and maximum of the latest frames."""
        ordered = sorted(self._recent) or [0.0]
        return ordered[len(ordered) // 2], ordered[len(ordered) * 99 // 100], ordered[-1]


class Exporter:
    """Renders the metrics. Any thread may call it, as long as any may call `stats`."""

    def __init__(self, counters: Counters, stats: Callable[[], protocol.Stats]) -> None:
        self._stats = stats
        self._registry = prometheus_client.CollectorRegistry(auto_describe=False)
        self._registry.register(self)  # type: ignore[arg-type]
        self._registry.register(counters.histogram)
        prometheus_client.ProcessCollector(registry=self._registry)

    def render(self) -> tuple[bytes, str]:
        return prometheus_client.generate_latest(self._registry), prometheus_client.CONTENT_TYPE_LATEST

    def collect(self) -> Iterator[Metric]:
        stats = self._stats()
        yield GaugeMetricFamily("streamreid_identities", "People in the gallery", stats.identities)
        yield GaugeMetricFamily("streamreid_save_failing", "1 while saving fails", stats.problem is not None)
        yield CounterMetricFamily("streamreid_crops", "Crops or embeddings matched", stats.crops)
        yield CounterMetricFamily("streamreid_refused", "Requests refused", stats.refused)
        yield _labelled(CounterMetricFamily, "stage_seconds", "Time in each stage", "stage", stats.stages)
        yield _labelled(CounterMetricFamily, "skipped_boxes", "Boxes that gave no crop", "reason", stats.skipped)
        for kind, name, field, meaning in (
            (CounterMetricFamily, "frames", "frames", "Frames decided"),
            (CounterMetricFamily, "shed_frames", "shed_frames", "Frames that gave way to newer ones"),
            (CounterMetricFamily, "shed_crops", "shed_crops", "Wanted crops that were not described"),
            (GaugeMetricFamily, "boxes", "boxes", "Boxes in the latest frame"),
            (GaugeMetricFamily, "silent_seconds", "silent", "Time since the latest frame"),
            (GaugeMetricFamily, "camera_healthy", "healthy", "0 while the camera counts against health"),
        ):
            values = {camera.camera: getattr(camera, field) for camera in stats.cameras}
            yield _labelled(kind, name, meaning, "camera", values)
        yield from _camera_states(stats.cameras)
        for kind, name, meaning, values in (
            (CounterMetricFamily, "handled", "Messages passed on", {each.name: each.handled for each in stats.links}),
            (CounterMetricFamily, "dropped", "Messages given up", {each.name: each.dropped for each in stats.links}),
            (GaugeMetricFamily, "healthy", "0 while it is down", {each.name: not each.problem for each in stats.links}),
        ):
            yield _labelled(kind, f"link_{name}", meaning, "link", values)


def _camera_states(cameras: list[protocol.CameraStats]) -> Iterator[Metric]:
    states = GaugeMetricFamily("streamreid_camera_state", "1 for the camera's state", labels=["camera", "state"])
    faults = GaugeMetricFamily("streamreid_camera_fault", "1 for why a camera is down", labels=["camera", "cause"])
    for camera in cameras:
        for state in get_args(protocol.CameraState):
            states.add_metric([camera.camera, state], camera.state == state)
        if camera.state in ("stalled", "failing"):
            faults.add_metric([camera.camera, camera.cause or ""], 1)
    yield from (states, faults)


def _labelled(kind: type, name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    family = kind(f"streamreid_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
