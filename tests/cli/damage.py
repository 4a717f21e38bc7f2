# SPDX-License-Identifier: MIT
"""usage: damage.py ROOT

Makes each file that gpuq reads under ROOT empty, garbled, unreadable and absent in turn, and then
all the others at once. Only the fields that DEPENDENTS names for a file may change, only on its
own GPU, and only to a missing value or to the value that another source gives.
"""
import contextlib
import fnmatch
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

LINK = "pcie.gen pcie.width pcie.gen.max pcie.width.max"
EVERYTHING = "*"
# The first pattern that matches the end of a path decides. No field depends on any other file.
DEPENDENTS = {
    # These say which chip it is, and so how its other files are to be understood.
    "vendor": EVERYTHING,
    "device": f"pci.id name type energy util util.video power power.* throttle* pcie.replays {LINK}",
    "class": "type",
    "revision": "name",
    "numa_node": "numa",
    "local_cpulist": "cpus",
    "aer_dev_*": "pcie.errors",
    "osrelease": "driver.version",
    "module/*": "driver.version",
    "unique_id": "uuid",
    "nodes/*/properties": "arch uuid",
    "product_name": "name",
    "serial_number": "serial",
    "vbios_version": "vbios",
    "gpu_busy_percent": "util",
    "mem_busy_percent": "util.mem",
    "vcn_busy_percent": "util.video",
    "mem_info_vram_used": "mem.used mem.free mem.percent",
    "mem_info_vram_total": "mem.total mem.free mem.percent",
    "mem_info_gtt_used": "sysmem.used",
    "mem_info_gtt_total": "sysmem.total",
    "gpu_metrics": "util util.mem util.video power power.package power.core energy voltage temp temp.hotspot "
    "temp.mem fan.rpm freq freq.mem freq.video throttle* pcie.*",
    "pp_dpm_sclk": "freq freq.min freq.max",
    "pp_dpm_mclk": "freq.mem freq.mem.max",
    "pp_dpm_vclk": "freq.video",
    "pp_dpm_pcie": LINK,
    "current_link_speed": "pcie.gen pcie.gen.max",
    "current_link_width": "pcie.width pcie.*.max",
    "max_link_speed": "pcie.gen.max",
    "max_link_width": "pcie.width.max",
    "pcie_replay_count": "pcie.replays",
    "*_err_count": "ecc.* health*",
    "gpu_vram_bad_pages": "remap.* health*",
    "power?_average": "power power.package",
    "power?_input": "power power.package",
    "power?_cap_default": "power.limit.default",
    "power?_cap_max": "power.limit.highest",
    "power?_cap_min": "power.limit.lowest",
    "power?_*": "power.limit",
    # An Intel card's limit is given only beside the counter that it is for.
    "energy1_input": "energy power power.package power.limit",
    "energy?_*": "energy power power.package",
    "temp*_label": "temp temp.*",
    "temp*_input": "temp temp.hotspot temp.mem temp.margin",
    "temp*_crit": "temp.limit temp.margin",
    "temp*_max": "temp.limit temp.margin",
    "in1_label": f"type voltage power.package pcie.replays {LINK}",
    "in?_*": "voltage",
    "fan?_input": "fan.rpm",
    "pwm1": "fan",
    "freq1_input": "freq",
    "freq2_input": "freq.mem",
    "*act_freq*": "freq freq.video",
    "*cur_freq*": "freq.req",
    "*_freq*": "freq.min freq.max",
    "*residency_ms": "util",
    "gtidle/name": "util freq* throttle*",
    "*throttle*": "throttle*",
}
CLOCKS = {"time", "time.unix", "elapsed", "missing"}


def depends_on_time(row, field):
    # Intel's fans are counted over a time that this window reaches only on a busy machine.
    return field in CLOCKS or (field == "fan.rpm" and row["driver"] in ("i915", "xe"))


def query(root):
    command = ["gpuq", "--sysroot", root, "query", "-o", "all", "-f", "json", "--window", "2ms"]
    done = subprocess.run([*command, "--deadline", "30s"], capture_output=True, check=True)
    return {(row["pci"], field): value for row in json.loads(done.stdout)
            for field, value in row.items() if not depends_on_time(row, field)}


@contextlib.contextmanager
def damaged(path, how):
    contents = path.read_bytes()
    if how == "absent":
        path.unlink()
    elif how == "unreadable":
        path.chmod(0)
    else:
        path.write_bytes(b"\xfe\x00\x1b7x%s -\n" if how == "garbled" else b"")
    yield
    path.unlink(missing_ok=True)
    path.write_bytes(contents)


def may_change(path, gpus, gpu, field):
    owners = [other for other in gpus if other in path.parts]
    fields = next((fields for pattern, fields in DEPENDENTS.items()
                   if fnmatch.fnmatch(str(path), "*/" + pattern)), "")
    return (gpu in owners or not owners) and any(fnmatch.fnmatch(field, f) for f in fields.split())


def files_under(root):
    paths = (Path(folder, name) for folder, _, names in os.walk(root) for name in names)
    return {path.relative_to(root) for path in paths if not path.is_symlink()}


def files_read(root):
    with tempfile.TemporaryDirectory() as copy:
        subprocess.run(["gpuq", "--sysroot", root, "snapshot", copy], capture_output=True, check=True)
        copied = files_under(copy)
        return {p for p in files_under(root) if p in copied or p.name == "serial_number"}


def faults(root):
    sound = query(root)
    gpus = {gpu for gpu, _ in sound}
    read = sorted(files_read(root))
    n_changes = 0
    for path in read:
        for how in ("absent", "empty", "garbled", "unreadable"):
            with damaged(root / path, how):
                values = query(root)
            if how == "absent":
                otherwise = values
            # A GPU with no device node is known for one by its class alone.
            if values.keys() != sound.keys():
                yield f"{path} {how}: the GPUs are now {sorted({gpu for gpu, _ in values})}"
                continue
            for key, value in values.items():
                if value == sound[key]:
                    continue
                n_changes += 1
                if not may_change(path, gpus, *key) or value not in (None, otherwise.get(key)):
                    yield f"{path} {how}: {key} went from {sound[key]!r} to {value!r}"
    with contextlib.ExitStack() as stack:
        for path in files_under(root) - set(read):
            stack.enter_context(damaged(root / path, "garbled"))
        if query(root) != sound:
            yield "a file that the snapshot left out changes a value"
    if not n_changes:
        yield "no damage changed anything"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]))) or 0)
