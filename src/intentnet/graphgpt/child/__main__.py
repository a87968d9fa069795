"""`fork` starts the fork server. An action starts a process that loads for it and serves one call."""

import sys

from intentnet.graphgpt.child.lifetime import preload, serve_one_call

if sys.platform != "win32" and sys.argv[1] == "fork":
    from intentnet.graphgpt.child.server import serve

    serve()
else:
    preload(for_runs=sys.argv[1] == "run")
    serve_one_call()
