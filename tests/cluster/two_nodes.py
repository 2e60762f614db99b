"""Runs a real Ray cluster of two nodes on loopback, and prints its address. It ends when its input does.

A line of input kills the second node, with every process on it.
"""

import sys
from contextlib import ExitStack

import psutil
from ray.cluster_utils import Cluster

from streamreid_plugins.cluster.private import private_options

with ExitStack() as folders, private_options(folders) as options:
    cluster = Cluster()
    node = {"num_cpus": 2, "node_ip_address": "127.0.0.1", "resources": options["resources"]}
    try:
        cluster.add_node(**node, include_dashboard=False, no_monitor=True)
        second = cluster.add_node(**node)
        print(cluster.address, flush=True)
        for _ in sys.stdin:
            (raylet,) = second.all_processes["raylet"]
            for process in [parent := psutil.Process(raylet.process.pid), *parent.children(recursive=True)]:
                process.kill()
            print("killed", flush=True)
    finally:
        cluster.shutdown()
