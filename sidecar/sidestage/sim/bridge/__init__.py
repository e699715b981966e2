"""Max's view of simulated Live, for one device. Nothing here is thread-safe: use one lock.

    song = sets.default_set(switches, clock=seconds, folder=where_exports_go)
    device = MaxDevice(song.live, "Sidestage", ["Pedal Confirm", ...], on_write)
    song.master_track.add_device(device)         # or any track or chain
    bridge = Bridge(device)

`on_write(name, value)` is called whenever one of those parameters is written, by the API,
automation, a macro or undo. `device.parameter(name).turn(value)` is a mapped controller's write.
`device.add_deleted_listener(callback)` tells the host that the device has gone.

`song.live.tick()` moves Live on to the clock's time, and is one turn of its main thread. Call it
between the script's turns, and regularly (say every 10 to 20 ms) while the script is idle.
`song.live.faults` lists misuse that must fail the test. `song.live.crashed` is set by a crash.
`bridge.on_reset` is called when a change of control surfaces has dropped the device's ids.
"""

from sidestage.sim.bridge.access import Write
from sidestage.sim.bridge.bridge import Bridge
from sidestage.sim.bridge.handles import Notification

__all__ = ["Bridge", "Notification", "Write"]
