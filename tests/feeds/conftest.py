import ipaddress
import socket

import pytest

from rtapipe.feeds import feed, process


@pytest.fixture(autouse=True)
def quick_and_offline(monkeypatch):
    """No name is looked up, and feeds in this process beat and retry often."""
    real = socket.getaddrinfo

    def loopback_only(host, *arguments, **options):
        assert ipaddress.ip_address(host.decode() if type(host) is bytes else host).is_loopback
        return real(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    monkeypatch.setattr(process, "_BEAT_S", 0.05)
    monkeypatch.setattr(feed, "_RETRY_S", 0.05)
