"""The addresses at which students can reach this computer."""

import ipaddress
import socket

import psutil

_VIRTUAL = "docker", "br-", "veth", "virbr", "vmnet", "vmware", "vbox", "virtualbox", "tun", "utun", "tailscale", "wg"


def own_addresses() -> list[str]:
    """The likeliest first: those of real adapters on a private network."""
    states, found = psutil.net_if_stats(), []
    for name, entries in psutil.net_if_addrs().items():
        for own in (ipaddress.ip_address(entry.address) for entry in entries if entry.family == socket.AF_INET):
            if name in states and states[name].isup and not own.is_loopback:
                found.append((name.lower().startswith(_VIRTUAL), own.is_link_local, not own.is_private, str(own)))
    return [entry[-1] for entry in sorted(found)]
