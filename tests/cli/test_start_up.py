import subprocess
import sys
from pathlib import Path

from graphs import graph, node
from terminal import write

# Lists what the command adds to the modules that the interpreter started with.
SCRIPT = """
import atexit, sys
before = set(sys.modules)
atexit.register(lambda: open("modules", "w").write(" ".join(set(sys.modules) - before)))
from intentnet.cli import main
main()
"""


def modules_loaded_by(*args):
    subprocess.run([sys.executable, "-c", SCRIPT, *args], check=True, capture_output=True)
    names = Path("modules").read_text().split()
    return {name for name in names if name.split(".")[0] not in sys.stdlib_module_names}


def test_help_imports_click_alone():
    others = {name for name in modules_loaded_by("--help") if name.split(".")[0] != "click"}
    assert others == {"intentnet", "intentnet.cli", "intentnet.lazy"}


def test_a_run_of_value_nodes_imports_no_heavy_library(server):
    write("intents/g.intent.json", graph(node("a"), node("b", args={"x": "${nodes.a}"})))
    loaded = modules_loaded_by("run", "test")
    assert "intentnet.engine.scheduler" in loaded
    assert not loaded & {"mcp", "pydantic", "rich"}
