"""An MCP server (revision 2025-11-25) on the standard library alone, free to misbehave."""

import argparse
import fcntl
import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

parser = argparse.ArgumentParser()
parser.add_argument("--tools", type=json.loads, help="descriptions to list instead; each acts as `echo`")
parser.add_argument("--page-size", type=int, default=1000)
parser.add_argument("--repeat-cursor", action="store_true")
parser.add_argument("--banner", help="a line for stdout before the handshake")
parser.add_argument("--crash", help="write this to stderr and exit with 7")
parser.add_argument("--mute", action="store_true", help="never answer")
parser.add_argument("--stubborn", action="store_true", help="outlive SIGTERM and the end of stdin")
parser.add_argument("--child", action="store_true", help="start a stubborn child that shares the pipes")
parser.add_argument("--starts", type=Path, help="append the process id here; a child's too")
parser.add_argument("--wait-for", type=Path, help="answer only once this file exists")
parser.add_argument("--http", type=int, metavar="PORT")
parser.add_argument("--strict", action="store_true", help="exit unless `initialize` comes first")
parser.add_argument("--stateless", action="store_true", help="speak only revision 2026-07-28")
parser.add_argument("--counter-offer", action="store_true", help="answer `initialize` with that revision")
parser.add_argument("--forgotten", type=int, default=404, help="the HTTP status for an unknown session")
parser.add_argument("--require-header", metavar="NAME=VALUE")
options = parser.parse_args()

READ = {"readOnlyHint": True}
HINTS = {
    "echo": READ,  # any arguments: gives them back
    "search": READ,  # the same
    "about": READ,  # gives pid, cwd and env
    "put": {"idempotentHint": True},  # as `append`
    "append": {},  # path, line; optional wait_for, die: adds the line, then waits for that file, or exits
    "fail": {},  # text: gives isError
    "reply": {},  # `result` or `error`, or either inside the text `json`: sends it as it is
    "sleep": READ,  # seconds
    "die": {},
    "grow": {},  # name: adds a tool
    "http_status": {},  # status: over HTTP, answers with it and no MCP reply
}
tools = options.tools or [
    {"name": name, "inputSchema": {"type": "object"}, "annotations": hints} for name, hints in HINTS.items()
]
output_lock = threading.Lock()


def send(message):
    with output_lock:
        print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def append_line(path, line):
    with Path(path).open("a", encoding="utf-8") as file:
        print(line, file=file)


def wait_for(path):
    while path and not Path(path).exists():
        time.sleep(0.005)


def call(name, arguments):
    if name == "reply":
        return json.loads(arguments["json"]) if "json" in arguments else arguments
    if name == "fail":
        return {"result": {"isError": True, "content": [{"type": "text", "text": arguments["text"]}]}}
    if name in ("append", "put"):
        append_line(arguments["path"], arguments["line"])
        wait_for(arguments.get("wait_for"))
    elif name == "about":
        arguments = {"pid": os.getpid(), "cwd": str(Path.cwd()), "env": dict(os.environ)}
    elif name == "sleep":
        time.sleep(arguments["seconds"])
    elif name == "grow":
        tools.append({"name": arguments["name"], "inputSchema": {"type": "object"}})
        send({"method": "notifications/tools/list_changed"})
    if name == "die" or (name in ("append", "put") and arguments.get("die")):
        print("dying on request", file=sys.stderr, flush=True)
        os._exit(3)
    return {"result": {"content": [], "structuredContent": arguments}}


def answer(request):
    params = request.get("params") or {}
    if options.stateless and request["method"] == "initialize" and not options.counter_offer:
        return {"error": {"code": -32601, "message": "Method not found"}}
    if options.stateless and request["method"] == "server/discover":
        return {"result": {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}}}
    if request["method"] == "initialize":
        version = "2026-07-28" if options.stateless else "2025-11-25"
        result = {"protocolVersion": version, "capabilities": {"tools": {"listChanged": True}}}
        return {"result": result | {"serverInfo": {"name": "raw", "version": "1"}}}
    if request["method"] == "tools/list":
        if options.starts:
            append_line(f"{options.starts}-listed", 1)
        start = int(params.get("cursor", 0))
        end = start + options.page_size
        cursor = options.page_size if options.repeat_cursor else end
        return {
            "result": {"tools": tools[start:end]}
            | ({"nextCursor": str(cursor)} if cursor < len(tools) else {})
        }
    if request["method"] == "tools/call":
        return call(params["name"], params.get("arguments", {}))
    return {"error": {"code": -32601, "message": "Method not found"}}


def serve_stdio():
    def respond(request):
        reply = answer(request)
        if options.stateless and "result" in reply:
            reply["result"] |= {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
        send({"id": request["id"], **reply})

    for number, line in enumerate(sys.stdin.buffer):
        if options.strict and not number and b'"initialize"' not in line:
            sys.exit("expected initialize")
        if b"notifications/cancelled" in line:
            Path("cancelled").touch()
        if "id" in (request := json.loads(line)) and not options.mute:
            threading.Thread(target=respond, args=[request], daemon=True).start()


def serve_http():
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

    session = str(os.getpid())

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            params = request.get("params") or {}
            name, _, value = (options.require_header or "").partition("=")
            if self.path == "/moved":
                self.send_response(307)
                self.send_header("Location", "/mcp")
                return self.end_headers()
            if name and self.headers[name] != value:
                return self.send_error(401)
            if self.headers["Mcp-Session-Id"] not in (None, session):
                return self.send_error(options.forgotten, "No valid session ID")
            if params.get("name") == "http_status":
                return self.send_error(params["arguments"]["status"])
            reply = {"jsonrpc": "2.0", "id": request["id"], **answer(request)} if "id" in request else None
            if complaint := params.get("arguments", {}).get("then_400"):
                reply = {
                    "jsonrpc": "2.0",
                    "id": request["id"],
                    "error": {"code": -32000, "message": complaint},
                }
            self.send_response(400 if complaint else 200 if reply else 202)
            self.send_header("Content-Type", "application/json")
            if request["method"] == "initialize":
                self.send_header("Mcp-Session-Id", session)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode() if reply else b"")

    server = ThreadingHTTPServer(("127.0.0.1", options.http), Handler)
    print(server.server_port, flush=True)
    server.serve_forever()


if options.stubborn:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
if options.starts:
    fcntl.flock(os.open(f"{options.starts}.{os.getpid()}", os.O_CREAT | os.O_RDWR), fcntl.LOCK_EX)
    append_line(options.starts, os.getpid())
if options.child:
    command = [sys.executable, "-S", __file__, "--stubborn", "--starts", options.starts]
    subprocess.Popen(command, stdin=subprocess.DEVNULL)
if options.crash:
    print(options.crash, file=sys.stderr)
    sys.exit(7)
if options.banner:
    print(options.banner, flush=True)
wait_for(options.wait_for)
if options.http is None:
    serve_stdio()
else:
    serve_http()
if options.stubborn:
    time.sleep(120)
