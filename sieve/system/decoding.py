"""Bytes, as people and their editors save them, to one normal form of text."""

import codecs
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sieve.records.errors import InputError
from sieve.system import limits

HEAD_BYTES = 4096
"""Enough of a file to tell its encoding, and text from binary."""

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CONTROL_BYTES = re.compile(rb"[\x00-\x06\x0e-\x19\x1c-\x1f]")
_BINARY_STARTS = (b"%PDF-", b"\x89PNG", b"PK\x03\x04", b"\x1f\x8b", b"\xfd7zXZ", b"\xff\xd8\xff")
_UNSTORABLE = re.compile("[\x00\ufeff\ud800-\udfff]")
_BEYOND_ASCII = re.compile("[^\x00-\x7f]")
_STRAY_RUN = re.compile("[\udc80-\udcff]{3,}")


def decode(data: bytes, *, path: str) -> str:
    """Return the text in `data`: NFC, with Unix line ends. `path` names it in errors."""
    if is_binary(data[:HEAD_BYTES]):
        raise InputError(
            f"{path} is not text, nor another format that Sieve can read here.",
            hint="If it is compressed, unpack it; otherwise export it as text: "
            "a memory as Markdown or JSON, a table as CSV.",
        )
    encoding = wide_encoding(data[:HEAD_BYTES])
    try:
        return normalize(data.decode(encoding) if encoding else _decode_narrow(data))
    except UnicodeError as error:
        raise InputError(
            f"The encoding of {path} is damaged, or cannot be told.", hint="Save it as UTF-8."
        ) from error


def read_file(path: str | Path) -> str:
    """Return the text of a file, decoded but not redacted."""
    with reading(path), Path(path).open("rb") as stream:
        data = stream.read(limits.FILE_BYTES + 1)
    limits.check_size(str(path), len(data), limits.FILE_BYTES)
    return decode(data, path=str(path))


@contextmanager
def reading(path: str | Path) -> Iterator[None]:
    """Turn the system's refusal to read `path` into an error that names it."""
    try:
        yield
    except FileNotFoundError as error:
        raise InputError(f"{path} does not exist.", hint="Check the path.") from error
    except OSError as error:
        raise InputError(
            f"{path} cannot be read: {error.strerror or error}.",
            hint="Check the path and its permissions.",
        ) from error


def normalize(text: str) -> str:
    """Return text that can be stored and compared: NFC, Unix line ends, no NUL or surrogate."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = _UNSTORABLE.sub(lambda match: "" if match[0] in "\x00\ufeff" else "\ufffd", text)
    if unicodedata.is_normalized("NFC", text):
        return text
    return "\n".join(unicodedata.normalize("NFC", line) for line in text.split("\n"))


def is_binary(head: bytes) -> bool:
    """Tell from its first bytes whether a file is something other than text."""
    if head.startswith(_BINARY_STARTS):
        return True
    controls = len(_CONTROL_BYTES.findall(head))
    return controls > max(1, len(head) // 25) and not wide_encoding(head)


def wide_encoding(head: bytes) -> str | None:
    """Name the UTF-16 or UTF-32 encoding of a file, with or without a byte-order mark."""
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    if b"\x00" not in head:
        return None
    for encoding, high, low in (("utf-16-le", 1, 0), ("utf-16-be", 0, 1)):
        # Text stays in the first few pages of Unicode, so every other byte is tiny.
        small = sum(byte < 8 for byte in head[high::2])
        if small > 0.35 * len(head) and head[low::2].count(0) <= 0.01 * len(head):
            return encoding
    return None


def _decode_narrow(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        escaped = data.decode(errors="surrogateescape")
    in_runs = sum(map(len, _STRAY_RUN.findall(escaped)))
    if in_runs > max(10, len(_BEYOND_ASCII.findall(escaped)) / 2):
        # Whole words of such bytes are another script, in a code page that can only be guessed.
        raise UnicodeError
    # UTF-8 with lines appended by a Windows program is as common as pure Windows-1252.
    return re.sub("[\udc80-\udcff]", _windows_character, escaped)


def _windows_character(match: re.Match[str]) -> str:
    return match[0].encode(errors="surrogateescape").decode("cp1252", errors="replace")
