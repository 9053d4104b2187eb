import pytest

from fastbandit._simulation import save_timer


@pytest.mark.parametrize(
    ("interval_seconds", "save_seconds", "expected_start_times"),
    [(None, 0, [10, 20, 30]), (None, 1, [10, 111, 212]), (3, 1, [3, 7, 11]), (0, 0, [1, 2, 3])],
)
def test_interval_grows_with_save_time_only_by_default(
    monkeypatch, interval_seconds, save_seconds, expected_start_times
):
    now = 0
    start_times = []

    def save():
        nonlocal now
        start_times.append(now)
        now += save_seconds

    monkeypatch.setattr(save_timer, "monotonic", lambda: now)
    timer = save_timer.SaveTimer(interval_seconds)
    for _ in range(300):
        now += 1
        timer.save_if_due(save)
    assert start_times[:3] == expected_start_times


def test_negative_interval_is_rejected():
    with pytest.raises(ValueError, match="checkpoint_every"):
        save_timer.SaveTimer(-1)
