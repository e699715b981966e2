"""What the simulator says reached Main. The Set plays at 120 BPM, so a beat is 500 ms."""

import pytest

from sidestage.sim.heard import heard_arrangement, heard_run, heard_scene
from sidestage.sim.live.envelope import Breakpoint
from sidestage.sim.live.sound import Loop
from tests.sim.live.sets import Stage


@pytest.fixture
def stage(tmp_path):
    return Stage(tmp_path)


def onsets(heard):
    return [(note.beat, note.pitch) for note in heard.notes]


def tone(stage, folder, at):
    (folder / "tone.wav").write_bytes(Loop(8, 120, (220,)).encode())
    return stage.takes.create_audio_clip(str(folder / "tone.wav"), at)


def test_a_run_is_heard_as_it_was_whatever_has_happened_since(stage):
    stage.wait(1)
    slot = stage.drums.clip_slots[0]
    slot.fire()
    stage.wait(5.1)
    stage.drums.mute = True
    stage.wait(1.4)
    stage.drums.mute = False
    stage.wait(1)
    slot.delete_clip()
    stage.wait(2)
    for _ in range(2):
        heard = heard_run(stage.song)
        assert heard.sources() == ["Drums: Beat", "Guitar: Looper"]
        assert heard.of("Drums").spans_ms() == [(2000, 3050), (3750, 4250)]
        assert onsets(heard) == [(4, 36), (5, 37), (6, 36), (8, 36)]
        assert [note.beats for note in heard.notes] == pytest.approx([0.25, 0.25, 0.1, 0.25])
        assert heard.of("Guitar").at_beat(9)[0].position == pytest.approx(1)
    assert onsets(heard_run(stage.song, 2400, 2600)) == [(5, 37)]
    assert (slot.has_clip, stage.drums.mute) == (False, False)


@pytest.mark.parametrize("early_ms", [1e-9, 250])
def test_a_beat_is_found_in_the_time_that_was_listened_to(stage, early_ms):
    stage.wait(4)
    stage.song.locate(0.0)
    stage.wait(4)
    assert heard_run(stage.song).ms_at(2) == pytest.approx(1000)
    assert heard_run(stage.song, 2000 - early_ms).ms_at(2) == pytest.approx(3000)
    with pytest.raises(ValueError, match="did not pass beat 2"):
        heard_run(stage.song, 2000 - early_ms, 2500).ms_at(2)


def test_the_arrangement_follows_markers_and_plays_as_foretold(stage):
    clip = stage.keys.add_arrangement_clip(4, 8, "Lead-in", [(60 + n, n, 2) for n in range(6)])
    clip.edit(loop_start=2.0, loop_end=5.0, start_marker=1.0)
    stage.keys.add_arrangement_clip(9, 1, "Rest")
    foretold = heard_arrangement(stage.song)
    assert onsets(foretold) == [(4, 61), (5, 62), (6, 63), (7, 64), (8, 62), (10, 64), (11, 62)]
    assert [note.beats for note in foretold.notes] == [2, 2, 2, 1, 1, 1, 1]
    for _ in range(40):
        stage.wait(0.37)
    assert heard_run(stage.song).of("Keys").score() == foretold.score()


def to_a_track(stage, monitoring):
    stage.song.track("Bass").route_output(stage.takes)
    stage.takes.current_monitoring_state = monitoring


def only_through_the_return(stage):
    bass = stage.song.track("Bass")
    bass.route_output("Sends Only")
    bass.mixer_device.sends[0].display_value = -12


@pytest.mark.parametrize(
    ("spoil", "db"),
    [
        (lambda s: None, 0),
        (lambda s: s.song.track("Band").mixer_device.volume.turn(0.7), -6),
        (lambda s: s.song.master_track.mixer_device.volume.turn(0), None),
        (lambda s: s.song.track("Band").edit(mute=True), None),
        (lambda s: s.song.track("Band").edit(solo=True), 0),
        (lambda s: s.keys.edit(solo=True), None),
        (lambda s: s.song.track("Bass").clip_slots[0].clip.edit(muted=True), None),
        (lambda s: s.song.track("Bass").edit(current_monitoring_state=0), None),
        (lambda s: s.song.track("Bass").devices[0].parameters[0].turn(0), None),
        (lambda s: s.song.track("Bass").delete_device(0), None),
        (lambda s: s.song.track("Bass").route_output("Ext. Out"), None),
        (lambda s: to_a_track(s, 2), None),
        (lambda s: to_a_track(s, 0), 0),
        (only_through_the_return, -12),
    ],
)
def test_the_mixer_decides_what_reaches_main(stage, spoil, db):
    spoil(stage)
    notes = heard_scene(stage.song, stage.song.scenes[0], 4).of("Bass").notes
    assert [round(note.db, 1) for note in notes] == ([] if db is None else [db, db])


def test_a_muted_or_empty_pad_is_silent(stage):
    stage.drums.clip_slots[0].clip.set_notes([(99, 0, 1)])
    stage.drums.devices[0].drum_pads[37].mute = True
    assert onsets(heard_scene(stage.song, stage.song.scenes[0], 4).of("Drums")) == [
        (0, 36),
        (2, 36),
    ]


def test_session_takes_a_track_until_back_to_arrangement(stage):
    stage.drums.add_arrangement_clip(0, 32, "Song", [(38, 0, 1)])
    stage.keys.add_arrangement_clip(0, 32, "Song", [(60, 0, 1)])
    stage.song.track("Bass").add_arrangement_clip(0, 32, "Song")
    stage.keys.clip_slots[0].has_stop_button = stage.keys.clip_slots[1].has_stop_button = False
    stage.song.scenes[0].fire()
    stage.wait(5)
    stage.song.scenes[1].fire()
    stage.wait(5)
    assert (stage.song.back_to_arranger, stage.drums.playing_slot_index) == (True, -2)
    stage.song.back_to_arranger = False
    stage.wait(2)
    heard = heard_run(stage.song)
    assert heard.of("Drums", kind="arrangement").spans() == [(0, 4), (10, 12)]
    assert heard.of("Drums", kind="session").spans() == [(4, 8)]
    assert heard.of("Keys").spans() == [(0, 12)]
    assert stage.drums.playing_slot_index == -1


def test_a_placed_envelope_becomes_automation_and_outlives_its_clip(stage):
    volume, clip = stage.drums.mixer_device.volume, stage.drums.clip_slots[0].clip
    clip.draw(volume, Breakpoint(0, 0.85), Breakpoint(4, 0.45))
    in_slot = [
        note.db for note in heard_scene(stage.song, stage.song.scenes[0], 4).of("Drums").notes
    ]
    stage.drums.delete_clip(stage.drums.duplicate_clip_to_arrangement(clip, 4))
    stage.drums.add_arrangement_clip(0, 12, notes=[(36, beat, 1) for beat in range(3, 9)])
    levels = [note.db for note in heard_arrangement(stage.song).notes]
    assert in_slot == pytest.approx([0, -4, -8, -12], abs=0.01)
    assert levels == pytest.approx([0, *in_slot, 0], abs=0.01)
    stage.wait(6.5)
    volume.turn(0.7)
    stage.wait(2)
    assert [round(n.db) for n in heard_run(stage.song).notes] == [0, 0, -4, -8, -6, -6]


def test_unwarped_audio_keeps_its_pace_through_a_tempo_change(stage, tmp_path):
    tone(stage, tmp_path, 0).edit(warping=False)
    tempo = stage.song.master_track.mixer_device.song_tempo
    tempo.draw_lane(Breakpoint(0, 120), Breakpoint(4, 120), Breakpoint(4, 60))
    stage.wait(12)
    for heard in (heard_arrangement(stage.song), heard_run(stage.song).of("Takes")):
        assert (heard.spans(), heard.spans_ms()) == ([(0, 6)], [(0, 4000)])
        assert heard.at_beat(5)[0].seconds == pytest.approx(3)


@pytest.mark.parametrize(
    ("switches", "start", "phase_ms"),
    [({}, 0, -2000), ({}, 4, 0), ({}, 5, 500), ({"export_starts_at": "play_position"}, 3, 0)],
)
def test_a_handover_is_judged_by_its_phase(tmp_path, switches, start, phase_ms):
    stage = Stage(tmp_path, **switches)
    stage.wait(1)
    slot = stage.takes.clip_slots[0]
    stage.looper.export_to_clip_slot(slot)
    slot.clip.start_marker = start
    slot.fire()
    stage.looper.stop()
    stage.wait(4)
    slot.clip.start_marker = 0
    stage.wait(8)
    heard = heard_run(stage.song)
    gap, phase, *rest = heard.of("Guitar").handover_to(heard.of("Takes"))
    assert (gap, abs(phase), *rest) == (0, abs(phase_ms), 0, 0, 1)
    assert phase == phase_ms or abs(phase_ms) == 2000  # half a loop is as early as it is late
    assert heard.of("Takes").at_beat(6)[0].position == pytest.approx((start + 2) % 8)


def test_a_looper_turns_round_and_speeds_up_on_the_grid(stage):
    stage.wait(1)
    stage.looper.parameter("Reverse").turn(1)
    stage.wait(4)
    stage.looper.double_speed()
    stage.wait(5)
    points = [heard_run(stage.song).at_beat(beat)[0] for beat in (3, 5, 9)]
    assert [each.position for each in points] == pytest.approx([3, 3, 6])
    assert [each.sound.semitones for each in points] == [0, 0, 12]


def test_a_write_late_in_a_slow_turn_is_heard_late(tmp_path):
    stage = Stage(tmp_path, api_costs="live_12_4")
    stage.wait(3.99)
    stage.now += 0.008
    stage.guitar.mute = True
    stage.drums.clip_slots[0].fire()
    stage.wait(5)
    heard = heard_run(stage.song)
    assert heard.of("Guitar").spans_ms() == [(0, 2003)]
    assert onsets(heard)[0] == (8, 36)


def test_arrangement_record_covers_what_was_there_and_logs_launches(stage):
    stage.keys.add_arrangement_clip(0, 16, "Old", [(60, beat, 1) for beat in range(16)])
    stage.keys.arm = stage.takes.arm = True
    stage.wait(2)
    stage.song.record_mode = stage.song.session_automation_record = True
    stage.drums.clip_slots[0].fire()
    stage.wait(1)
    stage.keys.play_note(72)
    stage.drums.mixer_device.volume.turn(0.7)
    stage.wait(6)
    stage.song.record_mode = False
    clips = [(c.start_time, c.end_time, c.is_recording) for c in stage.keys.arrangement_clips]
    assert clips == [(0, 2, False), (2, 9, False), (9, 16, False)]
    again = heard_arrangement(stage.song, 0, 10)
    assert onsets(again.of("Keys")) == [(0, 60), (1, 60), (3, 72), (9, 60)]
    assert again.of("Takes").spans() == [(2, 9)]
    assert again.of("Drums").score() == heard_run(stage.song).of("Drums").score() != []


def test_the_grid_and_the_ruler_count_from_a_scenes_meter(stage):
    stage.song.scenes[0].edit(tempo=60.0, time_signature_numerator=7, time_signature_denominator=8)
    stage.song.scenes[0].fire()
    stage.wait(4)
    stage.wait(1)
    stage.song.stop_all_clips()
    stage.wait(4)
    heard = heard_run(stage.song).of("Drums")
    assert (heard.spans(), heard.spans_ms()) == ([(4, 7.5)], [(2000, 5500)])
    assert stage.song.get_current_beats_song_time() == "3.4.1.1"


def test_the_song_loop_repeats_the_arrangement(stage):
    stage.keys.add_arrangement_clip(0, 8, notes=[(60, 1, 1), (62, 5, 1)])
    stage.song.edit(loop=True, loop_length=4.0)
    stage.wait(10)
    assert [(n.ms, n.beat) for n in heard_run(stage.song).notes] == [(500, 1), (2500, 1), (4500, 1)]
