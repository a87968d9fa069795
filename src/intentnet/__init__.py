"""Turn an intent into an editable graph of tool calls, and run it durably in one call."""

# Names load on first use, so that `intentnet --help` pays for none of them.
from typing import TYPE_CHECKING

from intentnet.lazy import lazy_names

if TYPE_CHECKING:
    from intentnet.engine.report import Run as Run
    from intentnet.graph.loading import Graph as Graph
    from intentnet.graph.loading import load_graph as load_graph
    from intentnet.network import Network as Network
    from intentnet.network import SyncNetwork as SyncNetwork
    from intentnet.problems import IntentnetError as IntentnetError
    from intentnet.problems import Problem as Problem
    from intentnet.tools.errors import OutcomeUnknown as OutcomeUnknown
    from intentnet.tools.errors import ToolError as ToolError
    from intentnet.tools.functions import tool as tool

__version__ = "0.1.0"

_HOMES = {
    "Graph": "graph.loading",
    "IntentnetError": "problems",
    "Network": "network",
    "OutcomeUnknown": "tools.errors",
    "Problem": "problems",
    "Run": "engine.report",
    "SyncNetwork": "network",
    "ToolError": "tools.errors",
    "load_graph": "graph.loading",
    "tool": "tools.functions",
}
__getattr__, __dir__ = lazy_names(__name__, _HOMES)
