"""The detectors and descriptors of Bäuml and Stiefelhagen (2011), as the extractor `local:DETECTOR+DESCRIPTOR`."""

from streamreid_plugins.local_features.extractor import create

__all__ = ["create"]
