from stream.simulation.demo import demo_catalog
from tests.embedded.driving import orbwatch, read_messages


def test_the_demo_reports_its_plane_change_and_rendezvous_and_not_its_formation(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = orbwatch("demo", "--once", "--events", "e.jsonl")
    assert result.exit_code == 0
    assert result.stdout.startswith("SIMULATED")
    assert [path.name for path in tmp_path.iterdir()] == ["e.jsonl"]

    messages, truth = read_messages(tmp_path / "e.jsonl"), demo_catalog(object_count=10)
    assert {message["data"]["mode"] for message in messages} == {"simulated"}
    warnings = [message for message in messages if message["data"]["severity"] != "info"]
    subjects = {message["subject"] for message in warnings}
    assert str(truth.plane_change["norad_id"].item()) in subjects
    assert f"{truth.rendezvous.target_id}-{truth.rendezvous.chaser_id}" in subjects
    assert not {str(norad_id) for norad_id in truth.formation_ids} & {n for s in subjects for n in s.split("-")}
    assert len(subjects) == 2
    assert all(message["data"]["summary"] in result.stdout for message in warnings)
