import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sieve.prereg.protocols import load_protocol, shipped_protocols
from sieve.records.errors import InputError

HYPOTHESIS = '[[hypotheses]]\nid = "h"\nstatement = "s"\n'
DEFAULT = shipped_protocols()["default"].read_text(encoding="utf-8")


@pytest.mark.parametrize("name", shipped_protocols())
def test_shipped_protocols_are_valid_and_described(name):
    protocol = load_protocol(name)
    assert protocol.name == name
    assert protocol.description


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[controls]\nhelds = 3", "controls.helds: unknown key"),
        ("[controls]\nheld = -1", "controls.held: Input should be greater than or equal to 0"),
        ("[controls\n", "not valid TOML.*line 1"),
        (HYPOTHESIS + 'measure = "survival.rules"\nat_least = 1', "did you mean 'survival.rule'"),
        (HYPOTHESIS + 'measure = "survival"', "exactly one of at_least and at_most"),
        (HYPOTHESIS + 'measure = "survival"\nat_least = 90', "less than or equal to 1"),
        (HYPOTHESIS + 'measure = "held"\nat_most = 1\nscope = "series"', r"needs a \[stopping\]"),
        ((HYPOTHESIS + 'measure = "held"\nat_most = 1\n') * 2, "two hypotheses have the id 'h'"),
    ],
)
def test_a_faulty_protocol_names_its_fault(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(InputError, match=f"mine.toml.*{message}"):
        load_protocol(tmp_path / "mine.toml")


def test_an_unknown_name_lists_the_shipped_ones():
    with pytest.raises(InputError, match=r"Shipped protocols: .*default"):
        load_protocol("defualt")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_protocol_saved_on_windows_reads_the_same(tmp_path, encoding):
    (tmp_path / "default.toml").write_bytes(DEFAULT.replace("\n", "\r\n").encode(encoding))
    assert load_protocol(tmp_path / "default.toml") == load_protocol("default")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, len(DEFAULT)), st.integers(0, 12), st.text('[]="#.-e019 \nnaif', max_size=6))
def test_a_damaged_protocol_is_refused_or_can_be_signed(tmp_path, start, length, noise):
    (tmp_path / "p.toml").write_text(DEFAULT[:start] + noise + DEFAULT[start + length :])
    try:
        protocol = load_protocol(tmp_path / "p.toml")
    except InputError:
        return
    assert type(protocol).from_bytes(protocol.to_bytes()) == protocol
