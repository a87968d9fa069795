"""Converting long DSH logs to cognitive state, against only decoding their JSON lines."""

import json
import sys
import time
from functools import partial
from itertools import count, islice

import msgspec

from benchmarks.measuring import against, in_fresh_process, scratch, table, taking_turns, whole_process
from intentnet.compression import zstd
from intentnet.csp.briefings import briefing
from intentnet.csp.from_dsh import SessionCapture, dsh_to_csp

HEADER = {"type": "session", "version": 4, "id": "long"}
CONVERT = "import sys; from intentnet.csp.from_dsh import dsh_to_csp; dsh_to_csp(sys.argv[1])"


def step(number, lines):
    """One `read` as DSH logs it, with the stream's deltas and the result's second copy. One in 50 fails."""
    id, arguments = f"call_{number}", json.dumps({"file_path": f"src/module_{number}.py"})
    place, is_error = {"turn": number // 20, "step": number % 20}, number % 50 == 0
    rows = [
        {"number": n, "text": f"line {n}: request {number} was served without error"} for n in range(lines)
    ]
    why = "The next module may hold the handler."
    call = {"type": "tool-call", "id": id, "name": "read", "arguments": arguments}
    content = [{"type": "reasoning", "text": why}, call]
    stream = [{"type": "reasoning-chunks", "index": 0, "dt": [0] * 7, "texts": why.split()}]
    text = "Error: not found" if is_error else "\n".join(row["text"] for row in rows)
    result = {"toolCallId": id, "content": [{"type": "text", "text": text}], "isError": is_error}
    yield "step/start", place
    yield (
        "assistant/message",
        place | {"message": {"role": "assistant", "content": content}, "stream": stream},
    )
    yield "tool/call", place | {"callId": id, "name": "read", "arguments": arguments}
    yield "tool/result", place | {"message": {"role": "tool", **result}, "meta": {"lines": rows}}
    yield "step/end", place


def turns(lines):
    seq = count()
    for turn in count():
        asked = {"content": [{"type": "text", "text": f"Review part {turn}."}], "source": {"kind": "user"}}
        events = [("turn/start", {"turn": turn}), ("user/message", asked)]
        events += [each for number in range(turn * 20, turn * 20 + 20) for each in step(number, lines)]
        events += [
            ("assistant/message", {"message": {"content": [{"type": "text", "text": "It is sound."}]}})
        ]
        events += [("turn/end", {"turn": turn, "reason": {"kind": "completed"}})]
        yield [{"type": type, "seq": next(seq), "time": 1798873955938, "data": data} for type, data in events]


def write_log(path, megabytes, lines):
    """A compressed log has a frame for every five events."""
    pack, size = zstd.compress if path.suffix == ".zstd" else bytes, 0
    encode = msgspec.json.Encoder().encode_lines
    with path.open("wb") as file:
        file.write(pack(encode([HEADER])))
        for events in turns(lines):
            for start in range(0, len(events), 5):
                size += len(batch := encode(events[start : start + 5]))
                file.write(pack(batch))
            if size >= megabytes * 1e6:
                return


def decoding(path):
    began = time.process_time()
    with (zstd.open if path.endswith(".zstd") else open)(path, "rt", encoding="utf-8") as file:
        for line in file:
            json.loads(line)
    return {"seconds": time.process_time() - began}


def converting(path):
    began = time.process_time()
    state = dsh_to_csp(path)
    return {"seconds": time.process_time() - began, "briefing": len(briefing(state).encode())}


def conversion(folder, name, megabytes, lines):
    write_log(path := folder / name, megabytes, lines)
    decode, convert = (partial(in_fresh_process, each, str(path)) for each in (decoding, converting))
    took = taking_turns(3, decode=decode, convert=convert)
    ours, floor = took["convert"]["seconds"], took["decode"]["seconds"]
    memory = whole_process([sys.executable, "-c", CONVERT, str(path)], folder)["mb"]
    return (
        f"{megabytes} MB, {path.suffix[1:]}, {lines}-line results",
        f"{floor:.2f}",
        f"{ours:.2f}",
        against(ours / floor, at_most=2),
        against(memory, at_most=200, unit=" MB"),
        against(took["convert"]["briefing"] / 1000, at_most=8, unit=" KB"),
    )


def captures():
    capture = SessionCapture(HEADER)
    for number, events in enumerate(islice(turns(40), 1000), 1):
        began = time.process_time()
        capture.feed(events)
        if number in (1, 100, 1000):
            capture.state()
            yield number, (time.process_time() - began) * 1e3


def report():
    cases = [("a.jsonl", 100, 40), ("a.jsonl", 100, 1), ("a.zstd", 100, 40)]
    with scratch() as folder:
        header = ("Log", "json.loads, CPU s", "dsh_to_csp, CPU s", "Ratio", "Peak memory", "Briefing")
        table("A long log to a state", header, (conversion(folder, *case) for case in cases))
    table("Capture at the end of a turn of 20 calls", ("Turn", "CPU ms"), captures())
