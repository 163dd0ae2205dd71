"""Clients that reject our certificates: pinned apps, and browsers that have not been given the CA yet."""

import time
from dataclasses import dataclass, field
from typing import NamedTuple

from learner.urls import INTERNAL_HOST
from proxy.recent import remember

TUNNEL_SECONDS = 3600
HOSTS_BEFORE_UNTRUSTED = 3
# A browser that trusts us also hangs up on handshakes, whenever it stops needing a connection.
HANG_UPS_BEFORE_TUNNEL = 3
MAX_CLIENTS = 1000
MAX_HOSTS_A_CLIENT = 1000


class Client(NamedTuple):
    """Every app on a machine shares its address, so one app's refusal must not turn filtering off for the rest."""

    address: str
    handshake_style: int


@dataclass
class _Record:
    accepted: dict[str, None] = field(default_factory=dict)
    tunnelled_until: dict[str, float] = field(default_factory=dict)
    hang_ups: dict[str, set[int]] = field(default_factory=dict)
    """The seconds in which each host's came, since a browser drops several connections at once."""

    @property
    def has_accepted(self) -> bool:
        return bool(self.accepted)

    def make_room(self) -> None:
        for hosts in (self.accepted, self.tunnelled_until, self.hang_ups):
            if len(hosts) >= MAX_HOSTS_A_CLIENT:
                del hosts[next(iter(hosts))]

    @property
    def is_untrusted(self) -> bool:
        return not self.has_accepted and len(self.tunnelled_until) >= HOSTS_BEFORE_UNTRUSTED


class Tunnel(NamedTuple):
    address: str
    host: str
    until: float


class Tunnels:
    def __init__(self) -> None:
        self._records: dict[Client, _Record] = {}

    def _record(self, client: Client) -> _Record:
        record = self._records.get(client) or _Record()
        remember(self._records, client, record, MAX_CLIENTS)
        record.make_room()
        return record

    def covers(self, client: Client, host: str) -> bool:
        record = self._records.get(client)
        if record is None or host == INTERNAL_HOST:  # the set-up check must always be able to pass
            return False
        return record.is_untrusted or record.tunnelled_until.get(host, 0) > time.time()

    def accepted(self, client: Client, host: str) -> None:
        record = self._record(client)
        if not record.has_accepted:
            # It trusts us after all, so its hang-ups were not refusals. After the set-up check, none stands.
            refused = () if host == INTERNAL_HOST else record.tunnelled_until.keys() - record.hang_ups.keys()
            record.tunnelled_until = {name: record.tunnelled_until[name] for name in refused}
        record.accepted[host] = None
        record.hang_ups.pop(host, None)

    def rejected(self, client: Client, host: str, said_so: bool) -> bool:
        """Returns whether this is what shows that the client does not trust us at all."""
        record = self._record(client)
        if host == INTERNAL_HOST or (host in record.accepted and not said_so):
            return False
        was_untrusted = record.is_untrusted
        if not said_so:
            record.hang_ups.setdefault(host, set()).add(int(time.time()))
        if said_so or not record.has_accepted or len(record.hang_ups[host]) >= HANG_UPS_BEFORE_TUNNEL:
            record.tunnelled_until[host] = time.time() + TUNNEL_SECONDS
        return record.is_untrusted and not was_untrusted

    def setup_passed(self, address: str) -> None:
        """The user has installed the CA on this device, so every app on it gets another try."""
        for client, record in list(self._records.items()):
            if client.address == address and not record.has_accepted:
                self._records.pop(client, None)

    def hosts(self) -> list[Tunnel]:
        now = time.time()
        return [
            Tunnel(client.address, host, until)
            for client, record in list(self._records.items())
            for host, until in list(record.tunnelled_until.items())
            if until > now
        ]

    def is_blind_to(self, address: str) -> bool:
        """Whether this device has a client that trusts us nowhere, and none that trusts us."""
        records = [record for client, record in list(self._records.items()) if client.address == address]
        return any(record.is_untrusted for record in records) and not any(record.has_accepted for record in records)

    def untrusted_addresses(self) -> set[str]:
        """Devices with a client that gets host-level blocking only."""
        return {client.address for client, record in list(self._records.items()) if record.is_untrusted}
