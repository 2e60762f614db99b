"""Sizes past which input is refused. Each is set well above real use."""

BOXES_PER_FRAME = 1_000
CAMERAS = 1_024
LIVE_TRACKS_PER_CAMERA = 4_000
LABEL_LENGTH = 200  # characters in a camera name, person's name, tracker run or track id
EMBEDDING_LENGTH = 4_096
FRAME_SIDE = 32_768  # pixels
TIMESTAMP = 1e11  # seconds; as a date that is the year 5138, and milliseconds since 1970 passed it in 1973
