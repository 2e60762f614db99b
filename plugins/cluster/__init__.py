"""Cluster mode on Ray: workers decode and describe, and one actor owns each site's gallery."""

from typing import TYPE_CHECKING

from streamreid_plugins.cluster.private import confine

if TYPE_CHECKING:
    from streamreid_plugins.cluster.session import Cluster


def connect(address: str) -> Cluster:
    """Join the Ray cluster at `address`; `local` starts one that only this user of this machine can reach."""
    if address == "local":
        confine()
    from streamreid_plugins.cluster.session import Cluster

    return Cluster(address)
