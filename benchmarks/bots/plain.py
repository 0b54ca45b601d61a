"""Passes its first three cards and plays its first legal one, with the standard library alone."""

import json
import sys

for line in sys.stdin.buffer:
    request = json.loads(line)
    if "id" not in request:
        continue
    answer = {"id": request["id"]}
    if "legal" in request:
        answer["card"] = request["legal"][0]
    elif "hand" in request:
        answer["cards"] = request["hand"][:3]
    sys.stdout.buffer.write(json.dumps(answer).encode() + b"\n")
    sys.stdout.buffer.flush()
