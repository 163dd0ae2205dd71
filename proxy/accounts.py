"""Whose process is at the other end of a loopback connection.

The bar's frame cannot rely on a cookie, so without this any account on the machine could ask for it.
"""

import os
from pathlib import Path

_ESTABLISHED = "01"


def is_another_account(client_port: int, proxy_port: int) -> bool:
    """Only Linux says. Elsewhere, and for root, who can read the files anyway, the answer is no."""
    ends = (f"{client_port:04X}", f"{proxy_port:04X}", _ESTABLISHED)
    for table in (Path("/proc/net/tcp"), Path("/proc/net/tcp6")):
        for line in table.read_text().splitlines()[1:] if table.exists() else ():
            _, local, remote, state, _, _, _, account, *_ = line.split()
            if (local[-4:], remote[-4:], state) == ends and int(account) not in (0, os.getuid()):
                return True
    return False
