"""Check the address of a server. Nothing is looked up or sent."""

from ipaddress import ip_address
from urllib.parse import urlsplit


def is_web_url(url: str) -> bool:
    """Tell whether a text is an http or https URL with a host and a usable port."""
    try:
        parts = urlsplit(url)
        is_whole = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return is_whole and url.isprintable() and " " not in url


def is_loopback(url: str) -> bool:
    """Tell whether a URL names this machine."""
    try:
        host = urlsplit(url).hostname or ""
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False
