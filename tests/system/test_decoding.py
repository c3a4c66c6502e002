import gzip

import pytest

from sieve.records.errors import InputError
from sieve.system.decoding import decode

WESTERN = ["", "é", "£5", "°C", "…", "34×", "¿Qué?", "# Café\n- Zoë’s crème costs 5 €.\n"]
OTHERS = ["→", "✅ done", "- If queue ≥15 → skip", "Привет", "记住", "# coding: cp1252\n✓", "🎉"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_unicode_is_read_however_short_or_full_of_symbols(encoding):
    texts = WESTERN + OTHERS
    assert [decode(text.encode(encoding), path="m") for text in texts] == texts


def test_windows_1252_is_read_however_short():
    assert [decode(text.encode("cp1252"), path="m") for text in WESTERN] == WESTERN


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (gzip.compress(b"Never deploy on a Friday."), "m is not text"),
        ("Never deploy on a Friday.".encode("utf-16-le"), "save it as text in UTF-8"),
        ("これは私の記憶です。".encode("shift_jis"), "Save it as UTF-8"),
        ("Привет, это моя память".encode("cp1251"), "Save it as UTF-8"),
        ("Zoë — ".encode() + "café".encode("cp1252"), "Save it as UTF-8"),
    ],
    ids=["compressed", "no byte-order mark", "Shift JIS", "Cyrillic", "mixed"],
)
def test_what_cannot_be_decoded_is_refused(data, cause):
    with pytest.raises(InputError, match=cause):
        decode(data, path="m")
