"""Turns keywords into the importer's options, and its report into data."""

import datetime
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from . import _native
from ._errors import Error, InvalidError

Path = str | os.PathLike[str]
_Value = Path | int | float | datetime.date
ImportOption = _Value | Sequence[_Value] | None

# For each keyword: the option's name, what help calls its value or None for a flag, and whether it may be repeated.
_OPTIONS = {option[0].replace("-", "_"): option for option in _native.import_options()}


class ImportedSeries(NamedTuple):
    """What a dry run has read of one series. The times are Unix nanoseconds."""

    tag: str
    metric: str
    points: int
    first: int
    last: int


@dataclass(frozen=True)
class ImportedFile:
    """What came of one file. Unless its status is "ok", nothing of it is stored and its counts are 0."""

    path: str
    status: Literal["ok", "passed over", "refused", "clash", "failed"]
    message: str
    points: int
    missing: int
    text: int
    rejected: int
    replaced: int
    expired: int
    description: tuple[str, ...]
    warnings: tuple[str, ...]
    columns: tuple[str, ...]
    series: tuple[ImportedSeries, ...]


@dataclass(frozen=True)
class ImportReport:
    """What came of an import. As a string, it is what tsdb-cli prints."""

    ok: bool
    points: int
    files: tuple[ImportedFile, ...]
    lines: tuple[str, ...]

    def __str__(self) -> str:
        return "\n".join(map(_printable, self.lines))


class RefusedError(Error):
    """Some files were not stored. `report` tells of each file, and the others are stored."""

    def __init__(self, report: ImportReport) -> None:
        super().__init__(report)
        self.report = report


def _printable(line: str) -> str:
    """The line may quote a file, whose control characters must not reach a terminal."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in line)


def _lines(text: bytes) -> tuple[str, ...]:
    return tuple(text.decode(errors="replace").split("\0")[:-1])


def _text(keyword: str, value: object) -> bytes:
    if isinstance(value, str | os.PathLike):
        return os.fsencode(value)
    if isinstance(value, datetime.date):
        return value.isoformat().encode()
    if isinstance(value, int | float) and not isinstance(value, bool):
        return str(value).encode()
    raise TypeError(f"{keyword} cannot be {type(value).__name__}")


def _pairs(options: Mapping[str, ImportOption]) -> Iterator[tuple[str, bytes | None]]:
    for keyword, value in options.items():
        if keyword not in _OPTIONS:
            raise TypeError(f"unknown option {keyword!r}")
        name, form, is_repeatable = _OPTIONS[keyword]
        if value is None or (form is None and value is False):
            continue
        if form is None:
            if value is not True:
                raise TypeError(f"{keyword} must be True or False")
            yield name, None
        elif is_repeatable and isinstance(value, list | tuple):
            yield from ((name, _text(keyword, item)) for item in value)
        elif form.endswith("...]") and isinstance(value, list | tuple):
            yield name, b",".join(_text(keyword, item) for item in value)
        else:
            yield name, _text(keyword, value)


def _file_of(file: "_native.File") -> ImportedFile:
    path, status, message, counts, description, warnings, columns, series = file
    return ImportedFile(
        os.fsdecode(path),
        status,
        message.decode(errors="replace"),
        *counts,
        _lines(description),
        _lines(warnings),
        _lines(columns),
        tuple(map(ImportedSeries._make, series)),
    )


def import_files(
    handle: "_native.Handle", paths: Sequence[Path], check: bool, options: Mapping[str, ImportOption]
) -> ImportReport:
    if not paths:
        raise InvalidError("give at least one file or directory")
    ok, points, files, lines = _native.import_files(handle, tuple(map(os.fsencode, paths)), tuple(_pairs(options)))
    report = ImportReport(ok, points, tuple(map(_file_of, files)), _lines(lines))
    if check and not ok:
        raise RefusedError(report)
    return report
