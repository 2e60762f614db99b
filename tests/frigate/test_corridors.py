from benchmarks.frigate import measure


def test_corridors_as_frigate_would_report_it(shared_data):
    """Three seeds, so that each camera is the door once. One seed has about 80 labels, so its figures vary."""
    results = [result["final"] for result in measure(shared_data / "scenes" / "corridors", range(3))]
    mean = {key: sum(result[key] for result in results) / len(results) for key in results[0]}
    assert 2 < mean["pictures"] <= 3 and mean["idf1"] >= 70
    assert mean["reach"] >= 70 and mean["wrong"] <= 5 and mean["ever_wrong"] <= 5
