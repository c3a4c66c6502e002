"""Turn bytes, as people and their editors save them, into one normal form of text."""

import codecs
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import charset_normalizer

from sieve.records.errors import InputError
from sieve.system import limits

HEAD_BYTES = 4096
"""Enough of a file to tell text from binary."""
WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
"""How UTF-16 and UTF-32 begin. In these, a byte by itself means nothing."""

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_MISREAD = re.compile(r"(?!(.)\1\1)[°-ÿ]{5}|â€|Ã[¡-¿]")
"""Any bytes are valid Windows-1252. These are another script, or UTF-8 with a stray byte."""
_CONTROL_BYTES = re.compile(rb"[\x00-\x06\x0e-\x19\x1c-\x1f]")
_BINARY_STARTS = (b"%PDF-", b"\x89PNG", b"PK\x03\x04", b"\x1f\x8b", b"\xfd7zXZ", b"\xff\xd8\xff")
_UNSTORABLE = re.compile("[\x00\ufeff\ud800-\udfff]")


def decode(data: bytes, *, path: str) -> str:
    """Return the text in a file's bytes: NFC, with Unix line ends. `path` names it in errors."""
    if is_binary(data[:HEAD_BYTES]):
        raise InputError(
            f"{path} is not text, nor another format that Sieve can read here.",
            hint="If it is compressed, unpack it; otherwise save it as text in UTF-8: "
            "a memory as Markdown or JSON, a table as CSV.",
        )
    return normalize(to_text(data, path=path))


def to_text(data: bytes, *, path: str) -> str:
    """Decode UTF-8, UTF-16, UTF-32 or Windows-1252, and change nothing else."""
    return str(_detected(data, path))


def encoding_of(data: bytes, *, path: str) -> str:
    """Name a codec that gives the same bytes back, with a byte-order mark as a character."""
    name = _detected(data, path).encoding
    if name in ("utf_16", "utf_32"):
        return f"{name}_{'le' if data.startswith(codecs.BOM_UTF16_LE) else 'be'}"
    return name


def _detected(data: bytes, path: str) -> charset_normalizer.CharsetMatch:
    # With chunks of no size, the first encoding that fits is taken. Ranked by how tidy a chunk
    # looks, Windows-1252 would beat valid UTF-8 that has a few arrows or check marks.
    match = charset_normalizer.from_bytes(
        data, cp_isolation=_ENCODINGS, steps=1, chunk_size=0, preemptive_behaviour=False
    ).best()
    if match is None or (match.encoding == "cp1252" and _MISREAD.search(str(match))):
        raise InputError(
            f"The encoding of {path} is damaged, or cannot be told.", hint="Save it as UTF-8."
        )
    return match


def read_file(path: str | Path) -> str:
    """Return the text of a file, decoded but not redacted."""
    return decode(read_bytes(path), path=str(path))


def read_bytes(path: str | Path) -> bytes:
    """Return the content of a file that is not too large to read whole."""
    with reading(path), Path(path).open("rb") as stream:
        data = stream.read(limits.FILE_BYTES + 1)
    limits.check_size(str(path), len(data), limits.FILE_BYTES)
    return data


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
    return controls > max(1, len(head) // 25) and not head.startswith(WIDE_MARKS)
