"""The two main jobs' arguments on the default Set."""

EXPORT = {
    "trackId": "track-0",
    "deviceId": "track-0:device-0",
    "destinationTrackId": "track-1",
    "destinationClipId": "track-1:clip-2",
    "name": "Verse loop",
}
LOOPER = {"trackId": "track-0", "deviceId": "track-0:device-0"}


def notes(count):
    return [
        {"pitch": 36 + n * 7 % 48, "start": n / 4, "duration": 0.25, "velocity": 1 + n % 127}
        for n in range(count)
    ]


def arrangement(count=16, **changed):
    length = max(4, count / 4)
    clip = {"trackId": "track-3", "startBeats": 16, "lengthBeats": length, "name": "Part"}
    return clip | {"notes": notes(count)} | changed


def session(**changed):
    clip = {"trackId": "track-3", "clipId": "track-3:clip-1", "lengthBeats": 4, "name": "Idea"}
    return clip | {"notes": notes(16)} | changed


def kinds(changes):
    return [(change.kind, change.type, change.name) for change in changes]
