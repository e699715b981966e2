"""A show with two Loopers and a drum kit, whose cues are also played with the sidecar gone."""

from sidestage.sim.live.looper import STOP
from tests.tools.edit_set.changes import change, delete, put
from tests.trust.shows import musician, requests
from tests.trust.shows.requests import EVERYTHING, Request, edit
from tests.trust.shows.show import Show

LOOPERS = {"Guitar": "Takes", "Vox": "Takes Vox"}
ANYTHING = {"silences": (EVERYTHING,), "moves_playhead": True}
TOGGLE = 2


def looping(chance, number):
    track = chance.choice(list(LOOPERS))
    if chance.random() < 0.4:
        action = chance.choice(["stop", "play", "record", "overdub", "clear", "undo"])
        return Request("control_looper", {"trackId": track, "action": action}, (track,), **ANYTHING)
    one = {"trackId": track}
    arguments = chance.choice(
        [
            {"action": "stop_all", "looper": "stop"},
            {"looper": chance.choice(["stop", "keep", "clear"])},
            one | {"looper": chance.choice(["stop", "play", "overdub"]), "forBars": 1},
            one | {"looper": chance.choice(["clear", "record"]), "at": "bar"},
            {"actions": [one | {"looper": "clear"}, one | {"looper": "record", "forBars": 1}]},
            {"action": "launch", "sceneId": "Chorus", "looper": "clear"},
        ]
    )
    return Request("perform", arguments, (EVERYTHING,), may_fail=True, **ANYTHING)


def keeping(chance, number):
    track = chance.choice(list(LOOPERS))
    both = (track, LOOPERS[track])
    if chance.random() < 0.4:
        return Request("keep_loop", {"trackId": track}, both[1:])
    arguments = {"trackId": track, "handOver": True}
    return Request(
        "keep_loop", arguments, both, both, may_fail=True, moves_playhead=True, hands_over=True
    )


def padding(chance, number):
    pad = {"track": "Drums", "pad": chance.choice(["Boom", "Crack"])}
    changed = chance.choice(
        [
            put("pad", **pad, volumeDb=-1 - number / 10),
            put("pad", **pad, name=f"job{number}"),
            delete("pad", **pad),
        ]
    )
    return edit(changed, on=("Drums",))


def cues(chance):
    one = {"trackId": chance.choice(list(LOOPERS))}
    record = one | {"looper": "record", "forBars": 1}
    actions = [
        [{"action": "launch", "sceneId": "Chorus"}, {"looper": "clear"}],
        [{"action": "launch", "sceneId": "Verse"}, one | {"looper": "clear"}, record],
        [one | {"looper": "hand_over"}],
        [{"looper": "hand_over"}],
        [record],
        [{"looper": "keep"}, {"trackId": "Keys", "mute": True, "forBars": 1}],
        [{"action": "stop_all", "looper": chance.choice(["stop", "clear"])}],
    ]
    listed = [{"song": chance.choice("AB"), "actions": each} for each in chance.sample(actions, 3)]
    return Request("set_list", {"cues": listed}, tuple(LOOPERS.values()))


class Band(Show):
    steps = Show.steps | {"ask": 14, "revert": 4, "build": 3, "cues": 9, "load": 2, "overdub": 3}
    kinds = {looping: 5, keeping: 3, padding: 2, requests.performing: 3, requests.mixing: 1}  # noqa: RUF012
    takes_tracks = LOOPERS

    def set_up(self, song):
        super().set_up(song)
        chance = self.chance
        with song.live.by_hand():
            looper = song.add_track("Vox", "audio", "Looper").devices[0]
            looper.parameter("Song Control").turn(chance.choice([0, 1, 2]))
            looper.parameter("Tempo Control").turn(1)
            looper.put(tones_played=40)
            if chance.random() < 0.8:
                looper.load_loop(8.0, *([] if musician.loopers(song)[0].doing else [STOP]))
            song.add_track("Takes Vox", "audio")
            kit = song.add_track("Drums", "midi", "Drum Rack").devices[0]
            for note, name in ((36, "Boom"), (37, "Crack")):
                kit.add_chain(name, note=note)
            # Live cannot take back a launch of this scene, and this clip needs care.
            if chance.random() < 0.5:
                song.scenes[1].edit(tempo=musician.TEMPO - 20)
            if chance.random() < 0.3:
                song.track("Keys").clip_slots[1].clip.edit(launch_mode=TOGGLE)
        song.live.history.clear()

    def arming_keep(self):
        return Request("keep_loop", {"takes": 3}, tuple(LOOPERS.values()))

    async def load(self):
        await self.heal()
        query = self.chance.choice(["reverb", "bass"])
        if items := (await self.rig.call("search_browser", query=query)).get("items"):
            track = self.chance.choice(["Keys", "Vox"])
            loaded = change("load", "device", track=track, item=items[0]["item"])
            await self.carry_out(edit(loaded, on=(track,), may_fail=True))

    async def cues(self):
        request = cues(self.chance)
        await self.carry_out(request, calm=True)
        if request.told != "applied":
            return
        alone = self.chance.random() < 0.5
        if alone:
            self.trace.append("(no sidecar)")
            await self.rig.stop_sidecar()
            await self.rig.until(lambda: self.sim.panel().link != "Connected")
        for _ in range(3):
            if self.chance.random() < 0.25:
                await self.pick({"record": 1, "overdub": 2, "build": 1})()
            await self.stomp("Next", brakes=self.chance.random() < 0.2)
        if alone:
            await self.rig.start_sidecar()
            await self.heal()
        self.keep_is_sure = False
