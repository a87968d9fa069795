"""Cognitive state: what an agent wants, knows, plans and doubts, in a form that another agent can take over.

Nothing here imports `mcp`, so that it works beside frameworks that need an older one.
"""

from typing import TYPE_CHECKING

from intentnet.lazy import lazy_names

if TYPE_CHECKING:
    from intentnet.csp.briefings import briefing as briefing
    from intentnet.csp.files import load_state as load_state
    from intentnet.csp.files import to_json as to_json
    from intentnet.csp.from_dsh import SessionCapture as SessionCapture
    from intentnet.csp.from_dsh import dsh_to_csp as dsh_to_csp
    from intentnet.csp.from_run import run_to_csp as run_to_csp
    from intentnet.csp.generic import csp_to_generic as csp_to_generic
    from intentnet.csp.generic import generic_to_csp as generic_to_csp
    from intentnet.csp.masking import masked as masked
    from intentnet.csp.state import State as State
    from intentnet.csp.tokens import Verdict as Verdict
    from intentnet.csp.tokens import create_handoff as create_handoff
    from intentnet.csp.tokens import verify_handoff as verify_handoff

_HOMES = {
    "briefing": "briefings",
    "load_state": "files",
    "to_json": "files",
    "SessionCapture": "from_dsh",
    "dsh_to_csp": "from_dsh",
    "run_to_csp": "from_run",
    "csp_to_generic": "generic",
    "generic_to_csp": "generic",
    "masked": "masking",
    "State": "state",
    "Verdict": "tokens",
    "create_handoff": "tokens",
    "verify_handoff": "tokens",
}
__getattr__, __dir__ = lazy_names(__name__, _HOMES)
