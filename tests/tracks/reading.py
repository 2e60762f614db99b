from streamreid.cameras.records import read_records
from streamreid.cameras.rows import RowReader
from streamreid.tracks import ReadOptions


def read_rows(path, **options):
    reader = RowReader(ReadOptions(**options))
    rows = [row for record in read_records(path) for row in reader.read(record)]
    reader.check_has_tracks()
    return reader, rows


def read(path, **options):
    """A file's rows as sorted (frame from 0, id, x1, y1, x2, y2)."""
    reader, rows = read_rows(path, **options)
    return sorted((row.frame - reader.first_frame, row.track_id, *row.box) for row in rows)
