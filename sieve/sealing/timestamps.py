"""RFC 3161 timestamps: an outside authority's signed word that some bytes existed by a time."""

import warnings
from collections.abc import Iterator
from datetime import datetime
from functools import cache

import certifi
import httpx
import rfc3161_client as rfc3161
from cryptography import x509
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding

from sieve.records.errors import InputError, UnavailableError, VerificationError
from sieve.system.urls import is_web_url

_CERTIFICATES = (0x30, 0x30, 0xA0, 0x30, 0xA0)
"""The DER tags that lead from a response, through its token and SignedData, to its certificates."""
_UNREADABLE = (ValueError, LookupError, TypeError, x509.InvalidVersion, x509.DuplicateExtension)

_TIMEOUT_SECONDS = 20
_LARGEST_ANSWER = 1 << 20


def stamp(message: bytes, url: str) -> bytes:
    """Have an authority stamp the message's SHA-256, and return its response as it was sent.

    The response is checked to answer this very request. Whether to trust the authority is for
    `check_stamp` to say.
    """
    builder = rfc3161.TimestampRequestBuilder(message, rfc3161.HashAlgorithm.SHA256)
    request = builder.build()
    answer = post(url, request.as_bytes(), {"content-type": "application/timestamp-query"})
    try:
        response = _decode(answer)
        if response.status != rfc3161.PKIStatus.GRANTED:
            raise no_stamp(url, "it refused the request")
        stamped = response.tst_info.message_imprint.message, response.tst_info.nonce
    except _UNREADABLE as error:
        raise no_stamp(url, "its answer is not a timestamp") from error
    if stamped != (request.message_imprint.message, request.nonce):
        raise no_stamp(url, "it answered another request")
    return answer


def check_stamp(response: bytes, message: bytes, *, roots: bytes | None = None) -> datetime:
    """Return the time at which an authority that chains to one of `roots` stamped the message.

    `roots` is PEM, by default certifi's. Certificates need only have been valid at that time, and
    revocation is not checked. A response without its signer's certificate needs that in `roots`.
    """
    trusted = list(_read_roots(roots))
    try:
        decoded = _decode(response)
        signer = _signer(decoded, trusted)
        verifier = rfc3161.VerifierBuilder(roots=trusted, tsa_certificate=signer).build()
        verifier.verify_message(decoded, message)
        return decoded.tst_info.gen_time
    except rfc3161.VerificationError as error:
        raise VerificationError(f"The timestamp does not verify: {_why(error)}.") from error
    except _UNREADABLE as error:
        raise VerificationError("The timestamp is damaged, or is not a timestamp.") from error


def roots_behind(response: bytes, *, roots: bytes | None = None) -> bytes:
    """Return, as PEM, those of `roots` on which a stamp that has passed `check_stamp` rests."""
    trusted, decoded = list(_read_roots(roots)), _decode(response)
    signer = _signer(decoded, trusted)
    enclosed = map(x509.load_der_x509_certificate, decoded.signed_data.certificates)
    names = {signer.subject, signer.issuer, *(each.issuer for each in enclosed)}
    while further := {each.issuer for each in trusted if each.subject in names} - names:
        names |= further
    return b"".join(each.public_bytes(Encoding.PEM) for each in trusted if each.subject in names)


def describe_roots(roots: bytes) -> str:
    """Name every certificate, with the fingerprint by which alone it can be told from a forgery."""
    return " and ".join(
        f"{each.subject.rfc4514_string()!r} (SHA-256 {each.fingerprint(SHA256()).hex()})"
        for each in _read_roots(roots)
    )


def post(url: str, content: bytes, headers: dict[str, str]) -> bytes:
    """Send a digest to a timestamp service, and return its answer, which is never large."""
    if not is_web_url(url):
        raise InputError(f"The timestamp service {url!r} is not an http or https URL.")
    try:
        with httpx.stream(
            "POST", url, content=content, headers=headers, timeout=_TIMEOUT_SECONDS
        ) as response:
            if response.status_code != httpx.codes.OK:
                raise no_stamp(url, f"it answered {response.status_code}")
            answer = b""
            for chunk in response.iter_bytes():
                answer += chunk
                if len(answer) > _LARGEST_ANSWER:
                    raise no_stamp(url, "its answer is too large to be one")
            return answer
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise no_stamp(url, f"it cannot be reached ({type(error).__name__})") from error


def no_stamp(url: str, why: str) -> UnavailableError:
    """Return the error for a service that gave no stamp."""
    return UnavailableError(
        f"No timestamp could be had from {url}: {why}.",
        hint="Try again later, or use another timestamp service.",
    )


def _why(error: Exception) -> str:
    said = str(error)
    if "Mismatch between messages" in said:
        return "it stamps something else"
    if "certificate verify error" in said:
        return "its authority's certificate was not valid then, or has no trusted root"
    return "its signature does not hold" if "verifying certificates" in said else said.rstrip(".")


def _signer(
    response: rfc3161.TimeStampResponse, trusted: list[x509.Certificate]
) -> x509.Certificate:
    """Find the one certificate that signed, so that it is the one checked for its purpose."""
    signed = response.signed_data
    named = {(info.issuer, info.serial_number) for info in signed.signer_infos}
    issuers = {issuer for issuer, _ in named}
    enclosed = [x509.load_der_x509_certificate(each) for each in signed.certificates]
    found = {
        each
        for each in enclosed or trusted
        if each.issuer in issuers and (each.issuer, each.serial_number) in named
    }
    if len(found) != 1:
        raise VerificationError(
            "The timestamp does not verify: its signer's certificate cannot be told.",
            hint="If the timestamp encloses none, add the authority's own to the trusted roots.",
        )
    return found.pop()


@cache
def _read_roots(roots: bytes | None) -> tuple[x509.Certificate, ...]:
    try:
        with warnings.catch_warnings(action="ignore"):  # Some old roots have a serial number of 0.
            pem = certifi.contents().encode() if roots is None else roots
            return tuple(x509.load_pem_x509_certificates(pem))
    except ValueError as error:
        raise InputError(
            "The trusted roots for timestamps are not PEM certificates.",
            hint="Convert a DER file with: openssl x509 -inform der -in FILE",
        ) from error


def _decode(response: bytes) -> rfc3161.TimeStampResponse:
    """Parse a response. Some authorities leave their certificates unsorted, which DER forbids.

    No signature covers their order, so they are sorted first.
    """
    start, end = 0, len(response)
    for tag in _CERTIFICATES:
        inside = [each for each in _elements(response, start, end) if response[each[0]] == tag]
        if not inside:
            return rfc3161.decode_timestamp_response(response)
        _, start, end = inside[-1]
    certificates = sorted(
        response[first:last] for first, _, last in _elements(response, start, end)
    )
    in_order = response[:start] + b"".join(certificates) + response[end:]
    return rfc3161.decode_timestamp_response(in_order)


def _elements(der: bytes, start: int, end: int) -> Iterator[tuple[int, int, int]]:
    """Yield the start of each DER element in a span, the start of its content, and its end."""
    while start < end:
        content, size = start + 2, der[start + 1]
        if size & 0x80:
            content += size & 0x7F
            size = int.from_bytes(der[start + 2 : content])
        if content + size > end:
            raise ValueError("an element runs past its container")
        yield start, content, content + size
        start = content + size
