"""Training across machines on Ray. Only `cluster=` imports this."""

from negvec.cluster.driver import Cluster, connected

__all__ = ["Cluster", "connected"]
