import os
import platform
import sqlite3
import sys
from importlib import import_module
from importlib.metadata import version

SECTIONS = (
    "everything",
    "versus",
    "startup",
    "mcp_calls",
    "disk",
    "growth",
    "temporal",
    "served",
    "dsh",
    "templates",
    "csp",
    "graphgpt",
    "planning",
    "rewordings",
    "routines",
    "observing",
    "studio",
)

os.environ.update(LANGSMITH_TRACING="false", OTEL_SDK_DISABLED="true", DO_NOT_TRACK="1")
# Compiling at each start would make the peers, which are larger, look slower than they are.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
chosen = sys.argv[1:] or SECTIONS
if unknown := set(chosen) - set(SECTIONS):
    sys.exit(f"There is no section {', '.join(unknown)}. The sections are: {', '.join(SECTIONS)}.")
packages = ("intentnet", "langgraph", "langgraph-checkpoint-sqlite", "pydantic-graph", "mcp")
print(f"{platform.platform()}, {os.cpu_count()} cores")
print(f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}")
print(", ".join(f"{name} {version(name)}" for name in packages))
for section in chosen:
    import_module(f"benchmarks.{section}").report()
