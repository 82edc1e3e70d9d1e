"""No real log reaches these limits. A file past them is refused before it fills memory or disk."""

from zipfile import ZipFile

from ...errors import DataError

LINE_CHARACTERS = 2_000_000
JSON_DEPTH = 32
COLUMNS = 2_000
PARTS = 20_000
UNPACKED_BYTES = 64 * 10**9
UNPACKED_RATIO = 200
ALWAYS_UNPACKED_BYTES = 100 * 10**6


def allowed_bytes(packed: int) -> int:
    """Return how many bytes a file may unpack to. A barely compressed file is always allowed."""
    return max(2 * packed, min(UNPACKED_BYTES, max(ALWAYS_UNPACKED_BYTES, UNPACKED_RATIO * packed)))


def require_unpackable(
    name: str, packed: int, unpacked: int, way_out: str = "If it is a log, unpack it first."
) -> None:
    if unpacked > (allowed := allowed_bytes(packed)):
        raise DataError(
            f"{name} unpacks to over {allowed / 1e6:,.0f} MB: the limit is {UNPACKED_RATIO} times "
            f"the packed size, and {UNPACKED_BYTES // 10**9} GB. {way_out}"
        )


def require_unpackable_zip(name: str, archive: ZipFile) -> None:
    """Raise if the members of an archive would unpack to more than the limit.

    Their declared sizes are enough, since Python reads no member past its declared size.
    """
    members = archive.infolist()
    assert archive.fp is not None
    require_unpackable(name, archive.fp.seek(0, 2), sum(member.file_size for member in members))


def require_narrow(name: str, columns: int) -> None:
    if columns > COLUMNS:
        raise DataError(
            f"{name} has over {COLUMNS:,} columns, which is the limit. A log has a row per event."
        )
