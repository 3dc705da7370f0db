"""The few calls of tsdb.h that the comparison with the oracle needs, through ctypes."""

import struct
from ctypes import (
    CDLL,
    POINTER,
    Structure,
    byref,
    c_char_p,
    c_double,
    c_int,
    c_int64,
    c_size_t,
    c_uint,
    c_uint32,
    c_uint64,
    c_void_p,
    create_string_buffer,
    sizeof,
)

UNANSWERABLE = 17
DEVICES = {"cpu": 1, "gpu": 2}
OPEN_NO_UPKEEP = 4
SELECT_EXACT = 1
STALE = struct.pack("Q", 0x7FF0000000000002)


def structure(**fields):
    return type("Struct", (Structure,), {"_fields_": list(fields.items())})


# A struct that begins with its size may lack its later fields.
Options = structure(
    size=c_size_t, device=c_int, threads=c_uint, memory_bytes=c_uint64, other=c_uint64 * 6, flags=c_uint64
)
Records = structure(size=c_size_t, count=c_size_t, tags=c_char_p, metrics=c_char_p, times=c_char_p, values=c_char_p)
Selection = structure(
    size=c_size_t,
    tags=POINTER(c_char_p),
    tag_count=c_size_t,
    metrics=POINTER(c_char_p),
    metric_count=c_size_t,
    start=POINTER(c_int64),
    end=POINTER(c_int64),
    match=c_char_p,
    flags=c_uint64,
)
Request = structure(
    size=c_size_t, text=c_char_p, start=c_int64, end=c_int64, step=c_int64, lookback=c_int64, subquery_step=c_int64
)
Label = structure(name=c_char_p, value=c_char_p)
Partial = structure(data=c_void_p, bytes=c_size_t)
Column = structure(
    name=c_char_p,
    type=c_int,
    ids=c_void_p,
    integers=POINTER(c_int64),
    doubles=POINTER(c_double),
    texts=POINTER(c_char_p),
)


def sized(kind, **fields):
    return byref(kind(size=sizeof(kind), **fields))


class LibraryError(Exception):
    pass


class Library:
    def __init__(self, path):
        self.c = CDLL(path)
        self.c.tsdb_last_error.restype = c_char_p
        self.c.tsdb_column_at.restype = POINTER(Column)

    def call(self, name, *arguments):
        if status := getattr(self.c, f"tsdb_{name}")(*arguments):
            raise LibraryError(status, self.c.tsdb_last_error().decode(errors="replace"))

    def require_gpu(self):
        self.call("gpu_name", byref(c_char_p()))

    def open(self, path, device, **options):
        db = c_void_p()
        self.call("open", str(path).encode(), sized(Options, device=DEVICES[device], **options), byref(db))
        return db

    def names(self, labels):
        """The tag and the metric of a series."""
        others = [Label(name.encode(), value.encode()) for name, value in labels if name != "__name__"]
        tag = create_string_buffer(1024)
        self.call("tag_build", (Label * len(others))(*others), c_size_t(len(others)), tag, c_size_t(len(tag)))
        return tag.value, dict(labels)["__name__"].encode()

    def labels(self, tag, metric):
        labels, count = POINTER(Label)(), c_size_t()
        self.call("tag_split", tag, byref(labels), byref(count))
        pairs = [(label.name, label.value) for label in labels[: count.value]] + [(b"__name__", metric)]
        self.c.tsdb_labels_free(labels)
        return tuple(sorted((name.decode(), value.decode()) for name, value in pairs if value))

    def intern(self, db, kind, names):
        ids = (c_uint32 * len(names))()
        self.call("intern", db, kind, (c_char_p * len(names))(*names), c_size_t(len(names)), ids)
        return bytes(ids)

    def commit(self, db, records):
        """Stores ((tag, metric), time, value) triples, in which None is a stale marker."""
        tags, metrics = (self.intern(db, kind, [names[kind] for names, _, _ in records]) for kind in (0, 1))
        times = b"".join(struct.pack("q", time) for _, time, _ in records)
        values = b"".join(STALE if value is None else struct.pack("d", value) for _, _, value in records)
        self.call(
            "append_records",
            db,
            sized(Records, count=len(records), tags=tags, metrics=metrics, times=times, values=values),
        )
        self.call("commit", db)

    def delete(self, db, names, start, end):
        tags, metrics = ((c_char_p * 1)(name) for name in names)
        bounds = {"start": (c_int64 * 1)(start), "end": (c_int64 * 1)(end)}
        self.call(
            "delete",
            db,
            sized(Selection, tags=tags, tag_count=1, metrics=metrics, metric_count=1, flags=SELECT_EXACT, **bounds),
        )

    def promql(self, dbs, **request):
        """Asks a database, or several shards. Gives the type, and {labels: [(time, value), ...]} in their order."""
        request, kind, cursor, parts = sized(Request, **request), c_int(), c_void_p(), (Partial * len(dbs))()
        try:
            if len(dbs) == 1:
                self.call("promql", dbs[0], request, byref(kind), byref(cursor))
            else:
                for db, part in zip(dbs, parts, strict=True):
                    self.call("partial_promql", db, request, byref(part))
                self.call("promql_answer", request, parts, c_size_t(len(parts)), byref(kind), byref(cursor))
            return kind.value, self.series(cursor)
        finally:
            self.c.tsdb_cursor_close(cursor)
            for part in parts:
                self.c.tsdb_partial_free(byref(part))

    def series(self, cursor):
        result, rows, previous = {}, c_size_t(), None
        while self.call("next", cursor, byref(rows)) or (count := rows.value):
            tags, metrics, times, values = (self.c.tsdb_column_at(cursor, c_size_t(i)).contents for i in range(4))
            for *names, time, value in zip(
                tags.texts[:count], metrics.texts[:count], times.integers[:count], values.doubles[:count], strict=True
            ):
                if names != previous:
                    previous, labels, points = names, self.labels(*names), []
                    assert result.setdefault(labels, points) is points, f"the rows of {labels} lie apart"
                points.append((time, value))
        return result
