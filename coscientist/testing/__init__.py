"""Stand-ins for tests and benchmarks. A study never falls back on them."""

from coscientist.testing.loopback import LoopbackServer
from coscientist.testing.simulated import SimulatedEmbeddings, SimulatedModel, planted_quality

__all__ = ["LoopbackServer", "SimulatedEmbeddings", "SimulatedModel", "planted_quality"]
