import pytest

from sieve.system.urls import is_loopback, is_web_url


@pytest.mark.parametrize(
    "url", ["a.example", "ftp://a", "http://", "http://a:b", "http://a:0", "http://a b", "http://["]
)
def test_a_malformed_url_is_not_a_web_url(url):
    assert not is_web_url(url)
    assert not is_loopback(url)


@pytest.mark.parametrize(
    ("url", "near"),
    [
        ("http://localhost:8080/v1", True),
        ("http://127.0.0.1", True),
        ("https://[::1]:8443", True),
        ("https://localhost.example", False),
        ("https://127.0.0.1@a.example", False),
    ],
)
def test_loopback_is_told_by_the_host(url, near):
    assert is_web_url(url)
    assert is_loopback(url) == near
