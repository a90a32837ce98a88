"""Every request that Strongroom makes, and the only importer of httpx."""

from strongroom_core.network.errors import NetworkError
from strongroom_core.network.network import Network

__all__ = ["Network", "NetworkError"]
