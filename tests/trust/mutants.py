"""Devices with one safeguard taken out, to show that the fault histories would notice."""

from m4l_device import build

MUTATIONS = {
    "no-id-memory": {"this.ids.has(id)": "false"},
    # What a run tests once it is approved. The tests before a request is shown stay.
    "no-recheck": {
        "requireGuard(guard) {": "requireGuard(guard) { return;",
        "requireApproved(index, harm) {": "requireApproved(index, harm) { return;",
        "requireRoom(act) {": "requireRoom(act) { return;",
    },
}


def altered_device(folder, replacements):
    unfrozen = build.BUILT / "unfrozen"
    script = (unfrozen / build.SCRIPT_FILE).read_text(encoding="utf-8")
    for old, new in replacements.items():
        assert old in script, f"The script no longer holds {old!r}."
        script = script.replace(old, new)
    files = build.device_files(script.encode(), (unfrozen / build.RELAY_FILE).read_bytes())
    path = folder / build.DEVICE_FILE
    path.write_bytes(files[build.DEVICE_FILE])
    return path
