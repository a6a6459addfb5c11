"""Who may ask: anyone on this machine, or if there is a token, whoever has it."""

import ipaddress
import re
import secrets

from fastapi import HTTPException, Request
from starlette.datastructures import Headers

from bertcl.core.errors import BertclError

_TOKEN = re.compile(r"[!-~]{16,}")
_HOST = re.compile(r"(?:\[(?P<v6>[^\]]+)\]|(?P<name>[^:]+))(?::\d+)?")
_FROM_A_PROXY = re.compile(r"via|(.*-)?(forwarded(-.*)?|(real|client|connecting)-ip)")
_MAKE_ONE = 'To make one: python -c "import secrets; print(secrets.token_urlsafe())"'


def is_loopback(host: str) -> bool:
    """No name is looked up, since another's name can be made to point at this machine."""
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host.removeprefix("::ffff:"))  # as an IPv6 socket spells an IPv4 address
    except ValueError:
        return None


def require_safe_address(host: str, token: str | None) -> None:
    if token is None and not is_loopback(host):
        raise BertclError(f"Other machines can reach {host!r}, so it needs a token in BERTCL_TOKEN. {_MAKE_ONE}")


def require_sound_token(token: str | None) -> None:
    if token is not None and not _TOKEN.fullmatch(token):
        raise BertclError(f"A token needs 16 or more ASCII characters and no spaces. {_MAKE_ONE}")


def check_local(request: Request) -> None:
    """A proxy or a page from another site can reach loopback too. Their headers show it."""
    headers, peer = request.headers, request.client and _address(request.client.host)
    host = headers.get("host", "")
    match = _HOST.fullmatch(host)
    is_remote = (peer and not peer.is_loopback) or any(map(_FROM_A_PROXY.fullmatch, headers))
    if is_remote or not (match and is_loopback(match["v6"] or match["name"])):
        raise HTTPException(
            403, "Without a token, the server answers only as localhost, by no proxy. Set BERTCL_TOKEN."
        )
    if "origin" in headers and headers["origin"].partition("://")[2] != host:
        raise HTTPException(403, "The server does not answer pages from other sites. Use its own page.")


def check_token(headers: Headers, token: str) -> None:
    scheme, _, given = headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not secrets.compare_digest(given.strip().encode(), token.encode()):
        raise HTTPException(
            401, "Send the server's token in the header `Authorization: Bearer TOKEN`.", {"WWW-Authenticate": "Bearer"}
        )
