"""Makes calls through the Python package, for the data cases and the benchmark: a line of JSON
in, and a line out."""

import dataclasses
import json
import sys
import time

import filecell

setup = json.loads(sys.argv[1])
with filecell.Host(
    state=setup["state"],
    allow_write=setup.get("allow_write"),
    allow_manage=setup.get("allow_manage"),
    deny=setup.get("deny"),
    limits=setup.get("limits"),
) as host:
    workspace = host.workspace(setup["root"], offer=setup.get("offer"))
    for line in sys.stdin:
        request = json.loads(line)
        started = time.perf_counter()
        try:
            reply = workspace.call("test", request["tool"], request["arguments"])
            answer = {"seconds": time.perf_counter() - started, **dataclasses.asdict(reply)}
        except filecell.ToolError as error:
            answer = {"error": vars(error)}
        print(json.dumps(answer), flush=True)
