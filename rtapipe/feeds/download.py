"""Downloading from an address that a stranger chose."""

import asyncio
import functools
import socket
import ssl
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import BinaryIO

import httpx

from rtapipe.chains.support import in_thread
from rtapipe.errors import InputError, UnavailableError
from rtapipe.feeds.settings import MapSettings

MAX_REDIRECTS = 5
_CONNECT_S = 5.0
_GLOBAL_UNICAST = ip_network("2000::/3")  # leaves out mapped, translated and site-local addresses

Address = IPv4Address | IPv6Address


def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address) and (
        address not in _GLOBAL_UNICAST or address.sixtofour or address.teredo
    ):
        return False
    return address.is_global and not address.is_multicast


def resolve(host: str) -> list[Address]:
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(ip_address(entry[4][0]) for entry in found))


@functools.cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


async def download(uri: str, file: BinaryIO, settings: MapSettings) -> None:
    """Raises `UnavailableError` if another try may succeed, and `InputError` if none can."""
    try:
        async with asyncio.timeout(settings.timeout_s):
            url: httpx.URL | None = httpx.URL(uri)
            for _ in range(MAX_REDIRECTS + 1):
                if not (url := url and await _visit(url, file, settings)):
                    return
    except TimeoutError:
        raise UnavailableError(f"not fetched within {settings.timeout_s:g} s") from None
    except (httpx.InvalidURL, UnicodeError, OverflowError) as error:
        raise InputError(f"not a usable URL: {error}") from None
    except (httpx.HTTPError, OSError) as error:
        raise UnavailableError(str(error) or type(error).__name__) from None
    raise InputError(f"more than {MAX_REDIRECTS} redirects")


async def _visit(url: httpx.URL, file: BinaryIO, settings: MapSettings) -> httpx.URL | None:
    """Save what a URL holds, or return where it redirects to."""
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65_535:
        raise InputError(f"{url} is no HTTP(S) URL")
    host = url.raw_host.decode()
    addresses = [
        address
        for address in await in_thread(resolve, host)
        if is_public(address) or any(address in network for network in settings.allow)
    ]
    if not addresses:
        raise InputError(f"{host} has no public address; see `allow` under [feeds.maps]")
    for address in addresses[:-1]:
        try:
            return await _get(url, address, file, settings)
        except (httpx.ConnectError, httpx.ConnectTimeout):
            continue
    return await _get(url, addresses[-1], file, settings)


async def _get(
    url: httpx.URL, address: Address, file: BinaryIO, settings: MapSettings
) -> httpx.URL | None:
    """Connect to the address that was checked: neither a second look-up nor a proxy may pick it."""
    request = httpx.Request(
        "GET",
        url.copy_with(host=str(address)),
        headers={
            "Host": url.netloc.decode(),
            "User-Agent": "rtapipe",
            "Accept-Encoding": "identity",
        },
        extensions={"sni_hostname": url.raw_host.decode(), "timeout": {"connect": _CONNECT_S}},
    )
    too_large = InputError(f"larger than {settings.max_mb:g} MB; see `max_mb` under [feeds.maps]")
    async with httpx.AsyncHTTPTransport(verify=_tls()) as transport:
        response = await transport.handle_async_request(request)
        if response.has_redirect_location:
            return url.join(response.headers["Location"])
        if response.status_code != httpx.codes.OK:
            raise UnavailableError(f"the server answered {response.status_code}")
        if int(response.headers.get("Content-Length", 0)) > settings.max_mb * 1e6:
            raise too_large
        async for block in response.aiter_raw():
            if file.tell() + len(block) > settings.max_mb * 1e6:
                raise too_large
            file.write(block)
    return None
