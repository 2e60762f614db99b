"""Cluster mode on Ray: workers decode and describe, and one actor owns each site's gallery."""

import os
from contextlib import ExitStack
from typing import TYPE_CHECKING

from streamreid_plugins.cluster.private import private_environment, private_options

if TYPE_CHECKING:
    from streamreid_plugins.cluster.session import Cluster


def connect(address: str) -> "Cluster":
    """Join the Ray cluster at `address`; `local` starts one that only this user of this machine can reach."""
    if address == "local":
        os.environ.update(private_environment())  # Ray reads these as it is imported
    from streamreid_plugins.cluster.session import Cluster

    with ExitStack() as stack:
        options = stack.enter_context(private_options()) if address == "local" else {}
        return Cluster(address, options, stack)
