# SPDX-License-Identifier: MIT
"""Prints the lines that make the stand-in NVML play a capture of nvidia-smi.

usage: smi-capture.py FILE

The commands were captured one after another, so the values come from FILE where it has them, and
otherwise from its neighbours. Lines that start with "#proc" give each process's name.
"""

import re
import sys
from pathlib import Path

WORDS = {"Enabled": "1", "Yes": "1", "Disabled": "0", "No": "0", "Default": "0", "None": "0"}
ECC = [f"ecc.errors.{t}.{s}" for s in ("volatile", "aggregate") for t in ("corrected", "uncorrected")]
KEYS = {
    "pci": "pci.device_id pci.sub_device_id",
    "persistence": "persistence_mode",
    "compute_mode": "compute_mode",
    "recovery": "gpu_recovery_action",
    "accounting": "accounting.mode accounting.buffer_size",
    "gsp": "gsp.mode.current gsp.mode.default",
    "inforom": "inforom.img",
    **{f"inforom_{part}": f"inforom.{part}" for part in ("oem", "ecc")},
    "sessions": " ".join(
        f"encoder.stats.{s}" for s in ("sessionCount", "averageFps", "averageLatency")
    ),
    "display_attached": "display_attached",
    "display_active": "display_active",
    "ecc_mode": "ecc.mode.current ecc.mode.pending",
    "mig_mode": "mig.mode.current mig.mode.pending",
    "util": "utilization.gpu utilization.memory",
    **{engine: f"utilization.{engine}" for engine in ("encoder", "decoder", "jpeg", "ofa")},
    "memory": "memory.total memory.reserved memory.used memory.free",
    "power": "power.draw",
    "power_average": "power.draw.average",
    "power_instant": "power.draw.instant",
    "power_limit": "enforced.power.limit",
    "power_requested": "power.limit",
    "power_default": "power.default_limit",
    "power_range": "power.min_limit power.max_limit",
    "temp": "temperature.gpu",
    "temp_memory": "temperature.memory",
    "temp_margin": "temperature.gpu.tlimit",
    "fan": "fan.speed",
    "clocks": " ".join(f"clocks.current.{c}" for c in ("graphics", "sm", "memory", "video")),
    "max_clocks": "clocks.max.graphics clocks.max.sm clocks.max.memory",
    "reasons": "clocks_event_reasons.active",
    "known_reasons": "clocks_event_reasons.supported",
    "link": "pcie.link.gen.current pcie.link.width.current",
    "max_link": "pcie.link.gen.max pcie.link.width.max pcie.link.gen.gpumax",
    "ecc": " ".join(f"{e}.total" for e in ECC),
    "ecc_dram": " ".join(f"{e}.dram" for e in ECC),
    "ecc_sram": " ".join(f"{e}.sram" for e in ECC),
    "sram": " ".join(
        [f"{e}.sram.{kind}" for e in (ECC[1], ECC[3]) for kind in ("parity", "secded")]
        + [f"{ECC[3]}.sram.{s}" for s in ("l2", "sm", "mcu", "pcie", "other", "thresholdExceeded")]
    ),
    "banks": " ".join(
        f"remapped_rows.histogram.{b}" for b in ("max", "high", "partial", "low", "none")
    ),
    # No column has the second counter, so the software's thermal slowdown stands in for it.
    "held": " ".join(
        f"clocks_event_reasons_counters.{c}"
        for c in (
            "sw_power_cap sw_thermal_slowdown sync_boost sw_thermal_slowdown "
            "hw_thermal_slowdown hw_power_brake_slowdown"
        ).split()
    ),
    "remapped": " ".join(
        f"remapped_rows.{r}" for r in ("correctable", "uncorrectable", "pending", "failure")
    ),
}
DMON = (
    "power.draw temperature.gpu temperature.memory utilization.gpu utilization.memory "
    "utilization.encoder utilization.decoder utilization.jpeg utilization.ofa "
    "clocks.current.memory clocks.current.graphics"
).split()


def raw(text):
    """A cell as NVML would have given it."""
    if "N/A" in text or text == "-":
        return "!3"
    number, _, unit = WORDS.get(text, text).partition(" ")
    if unit in ("W", "us"):
        return str(round(float(number) * 1000))
    # A byte short of the figure, which is rounded up.
    return str(max((int(number) << 20) - 1, 0)) if unit == "MiB" else number


def print_processes(table, apps, pmon, instance):
    order = re.findall(r"GPU-\S+, (\d+),", apps)
    rows = re.findall(r"^\| +0 +(\S+) +\S+ +(\d+) +([CG+]+) +(\S+) +(\d+)MiB \|", table, re.M)
    for gi, pid, kinds, name, mib in sorted(rows, key=lambda r: (order + [r[1]]).index(r[1])):
        if gi == instance:
            load = re.search(rf" {pid} +\S+((?: +\S+){{4}})", pmon)[1].replace("-", "0")
            print(f"#proc {pid} {name}\nprocess {pid} {kinds} {mib}MiB {load}")


def main(path):
    state = "idle" if path.name.startswith("idle") else "load"
    table, apps, pmon, query = (
        (path.parent / f"{state}-{name}").read_text()
        for name in ("table.txt", "compute-apps.csv", "pmon.txt", "query-gpu.csv")
    )
    header, row = (line.split(", ") for line in query.splitlines())
    cells = {name.split()[0]: cell for name, cell in zip(header, row)}

    if path.name.endswith("table.txt"):
        seen = re.search(r"(\d+)C +P(\d+) +(\d+)W.*?(\d+)MiB.*\| +(\d+|N/A)", table)
        cells["temperature.gpu"], cells["pstate"] = seen[1], "P" + seen[2]
        cells["power.draw"], cells["memory.used"] = seen[3] + " W", seen[4] + " MiB"
        cells["utilization.gpu"] = seen[5]
    elif path.name.endswith("dmon.txt"):
        cells.update(zip(DMON, path.read_text().splitlines()[2].split()[1:]))
        cells["power.draw"] += " W"

    major, minor = re.search(r"CUDA (?:UMD )?Version: (\d+)\.(\d+)", table).groups()
    print(f"driver {cells['driver_version']}\ncuda {int(major) * 1000 + int(minor) * 10}")
    print(f"gpu {cells['pci.bus_id']}\nname {cells['name']}\nuuid {cells['uuid']}")
    print(f"serial {raw(cells['serial'])}\nvbios {cells['vbios_version']}")
    print(f"pstate {cells['pstate'][1:]}\ncapability {cells['compute_cap'].replace('.', ' ')}")
    for key, names in KEYS.items():
        print(key, *(raw(cells[name]) for name in names.split()))
    if cells["fabric.state"] == "Completed":
        print("fabric 3 0", cells["fabric.cliqueId"])
    print_processes(table, apps, pmon, "N/A")

    listed = re.findall(r"(MIG \S+).*UUID: (.*)\)", (path.parent / "list.txt").read_text())
    blocks = [re.findall(r"\d+", b) for b in re.findall(r"^\|  0 .*MiB /.*\n.*", table, re.M)]
    for (profile, uuid), block in zip(listed, blocks):
        _, gi, ci, number, used, total, sms, errors, copy, enc, dec, ofa, jpg, mapped, bar1 = block
        print(f"mig {number}\nname {cells['name']} {profile}\nuuid {uuid}\ninstance {gi} {ci}")
        print(f"memory {total}MiB 0 {used}MiB\nbar1 {bar1}MiB {mapped}MiB\necc_sram 0 {errors}")
        print("engines", sms, copy, dec, enc, jpg, ofa)
        print_processes(table, apps, pmon, gi)


main(Path(sys.argv[1]))
