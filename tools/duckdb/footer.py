"""Appends the fields by which DuckDB knows an extension: footer.py FILE VERSION PLATFORM INTERFACE_VERSION."""

import sys
from pathlib import Path

FIELD_BYTES = 32
SIGNATURE_BYTES = 256


def main(path: str, version: str, platform: str, interface_version: str) -> None:
    fields = ["", "", "", "C_STRUCT", version, interface_version, platform, "4"]
    with Path(path).open("ab") as file:
        file.write(b"".join(field.encode().ljust(FIELD_BYTES, b"\0") for field in fields) + bytes(SIGNATURE_BYTES))


if __name__ == "__main__":
    main(*sys.argv[1:])
