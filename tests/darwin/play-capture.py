#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""usage: play-capture.py PLIST MAC

Gives the stand-in's MAC the time in each state and the clocks of a capture by powermetrics.
Prints Apple's own load and clock."""
import json
import plistlib
import sys

with open(sys.argv[1], "rb") as capture, open(sys.argv[2]) as file:
    gpu, mac = plistlib.load(capture)["gpu"], json.load(file)

times = [gpu["idle_ns"]] + [state["used_ns"] for state in gpu["dvfm_states"]]
times += [0] * (16 - len(times))
mac["channels"][0]["states"] = [[f"P{n}" if n else "OFF", ns * 24 // 1000] for n, ns in enumerate(times)]
table = [0, 0] + [word for state in gpu["dvfm_states"] for word in (state["freq"] * 10**6, 800)]
mac["services"][2]["properties"]["voltage-states9"] = {"words": table}
with open(sys.argv[2], "w") as file:
    json.dump(mac, file)
print(f"{round(100 * (1 - gpu['idle_ratio']), 1):g},{gpu['freq_hz']:.0f}")
