"""A real head and a second node that listen on loopback only, and call nothing outside."""

import os
import sys
import tempfile

import pytest

# Ray reads these as it is imported, and its processes inherit them.
os.environ |= {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Be 127.0.0.1, and do not look for a route to a public DNS server.
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_NUM_REDIS_GET_RETRIES": "2",
    "RAY_worker_niceness": "0",  # By default its workers starve on a busy machine.
}
NODE = {
    "node_ip_address": "127.0.0.1",
    "num_cpus": 1,
    "num_gpus": 0,
    "resources": {"TPU": 0},  # A TPU would be looked up at the cloud's metadata address.
    "include_dashboard": False,
    "include_log_monitor": False,
    "no_monitor": True,
}


@pytest.fixture(scope="module")
def head():
    pytest.importorskip("ray")
    if sys.platform == "win32":
        pytest.skip("Ray does not support several nodes on Windows")
    from ray._private import node, ray_constants
    from ray.cluster_utils import Cluster

    assert not ray_constants.ENABLE_RAY_CLUSTER, "Ray was imported before it could be confined to loopback"
    # pytest's own temporary paths are too long for a socket.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch, pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_TMPDIR", scratch)
        patch.delenv("RAY_ADDRESS", raising=False)
        # Even with the dashboard and usage reporting off, this process would ask the clouds' metadata addresses.
        patch.setattr(node.Node, "start_api_server", lambda self, **_: setattr(self, "_webui_url", None))
        cluster = Cluster()
        try:
            quick = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 500}
            cluster.add_node(**NODE, _system_config=quick | {"enable_metrics_collection": False})
            yield cluster
        finally:
            cluster.shutdown()


@pytest.fixture
def cluster(head):
    if not head.worker_nodes:
        head.add_node(**NODE)
    return head
