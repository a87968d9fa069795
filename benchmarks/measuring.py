"""What the sections share: fresh processes, scratch folders, clocks and tables."""

import asyncio
import inspect
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from statistics import median

ROOT = Path(__file__).parent.parent
INTENTNET = str(Path(sys.executable).with_name("intentnet"))


@contextmanager
def scratch():
    """Under build/, because a temporary folder may be in memory, where an fsync costs nothing."""
    (ROOT / "build").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as folder:
        yield Path(folder)


def environment(folder):
    return os.environ | {
        "INTENTNET_HOME": str(folder / "home"),
        "DSH_HOME": str(folder / "dsh"),
        "PYTHONPATH": str(ROOT),
    }


def in_fresh_process(function, *arguments, folder=None, wrapper=()):
    """Calls a function of this package in a new interpreter, in an empty folder, and gives its result."""
    with scratch() as empty:
        folder = folder or empty
        call = json.dumps([function.__module__, function.__name__, arguments])
        argv = [*wrapper, sys.executable, "-m", "benchmarks.measuring", call]
        done = subprocess.run(argv, cwd=folder, env=environment(folder), stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout.splitlines()[-1])


async def timed(work, repeats):
    """The median wall and CPU milliseconds of `await work()`."""
    samples = []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        await work()
        samples.append({"wall": (time.perf_counter() - wall) * 1e3, "cpu": (time.process_time() - cpu) * 1e3})
    return medians(samples)


def whole_process(argv, folder, exit_code=0):
    """Wall and CPU milliseconds of a command, and its peak memory in MB."""
    began = time.perf_counter()
    with (folder / "stderr").open("w+") as errors:
        process = subprocess.Popen(
            argv, cwd=folder, env=environment(folder), stdout=subprocess.DEVNULL, stderr=errors
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall, process.returncode = time.perf_counter() - began, os.waitstatus_to_exitcode(status)
        errors.seek(0)
        assert process.returncode == exit_code, (argv, errors.read()[-2000:])
    megabytes = usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024)
    return {"wall": wall * 1e3, "cpu": (usage.ru_utime + usage.ru_stime) * 1e3, "mb": megabytes}


def medians(samples):
    return {key: median(sample[key] for sample in samples) for key in samples[0]}


def taking_turns(rounds, **measurements):
    """Runs each in turn, again and again, so that a busy spell of the machine hits all alike."""
    samples = [{name: measure() for name, measure in measurements.items()} for _ in range(rounds)]
    return {name: medians([sample[name] for sample in samples]) for name in measurements}


def against(value, *, at_least=None, at_most=None, unit="x"):
    is_met = value >= at_least if at_most is None else value <= at_most
    bound = f"≥ {at_least:g}" if at_most is None else f"≤ {at_most:g}"
    return f"{value:.3g}{unit} (target {bound}{unit}{'' if is_met else ', MISSED'})"


def table(title, header, rows):
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(
            f"| {' | '.join(f'{cell:.1f}' if isinstance(cell, float) else str(cell) for cell in row)} |",
            flush=True,
        )


if __name__ == "__main__":
    module, name, arguments = json.loads(sys.argv[1])
    result = getattr(import_module(module), name)(*arguments)
    print(json.dumps(asyncio.run(result) if inspect.iscoroutine(result) else result))
