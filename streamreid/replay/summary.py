"""What a replay prints when it ends."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from streamreid.replay.run import Outcome
from streamreid.text import printable


def summary(outcomes: Sequence[Outcome], skipped: Counter[str], seconds: float) -> str:
    lines = []
    tracks_of_identity = defaultdict(set)
    for outcome in outcomes:
        recording = outcome.recording
        rows = [(row.track_id, identity) for _, row, identity in outcome.rows(outcome.final)]
        for track_id, identity in rows:
            if identity is not None:
                tracks_of_identity[identity].add((recording.camera, track_id))
        tracks, identities = (len({pair[side] for pair in rows} - {None}) for side in (0, 1))
        lines.append(
            f"{printable(recording.camera)}: {len(recording.times):,} frames, {len(rows):,} boxes, "
            f"{tracks:,} tracks -> {identities:,} identities; {outcome.described:,} crops described, "
            f"{sum(identity is None for _, identity in rows):,} boxes left undecided"
        )
        lines += [f"  {note}" for note in recording.notes]
    lines += [f"No crop from {count:,} boxes: {reason}" for reason, count in sorted(skipped.items()) if count]
    returned = sum(len(tracks) > 1 for tracks in tracks_of_identity.values())
    travelled = sum(len({camera for camera, _ in tracks}) > 1 for tracks in tracks_of_identity.values())
    footage = max(outcome.recording.times[-1] + 1 / outcome.recording.fps for outcome in outcomes)
    lines.append(
        f"{len(tracks_of_identity):,} identities: {returned:,} on several tracks, {travelled:,} in several cameras. "
        f"{footage:,.1f} s of footage took {seconds:,.1f} s."
    )
    return "\n".join(lines)
