import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.generation.schedule import EpochClock, Schedule, ScheduleConfig
from generation.tiny import OUTPUTS, sigmoid


def test_the_schedule_by_hand():
    loss_weights = Schedule(ScheduleConfig(), OUTPUTS).training(
        100, EpochClock(updates_per_epoch=100)
    )
    wanted = {"category": 0.1 * sigmoid(2), "headline": 0.5, "summary": sigmoid(-2)}
    assert loss_weights.tasks == pytest.approx(wanted)
    assert (loss_weights.coverage, loss_weights.consistency) == ({}, 1.0)


def test_thresholds_and_alpha_can_be_set():
    config = ScheduleConfig(task_thresholds="summary=0.5", schedule_alpha=2)
    loss_weights = Schedule(config, OUTPUTS).training(15, EpochClock(10))
    assert loss_weights.tasks["summary"] == pytest.approx(sigmoid((1.5 - 0.5) / 2))


def test_one_output_alone_has_its_full_weight_and_no_consistency():
    loss_weights = Schedule(ScheduleConfig(), ["category"]).training(0, EpochClock(10))
    assert loss_weights == ({"category": 1}, {}, 0)


def test_the_papers_coverage_phase_takes_one_decoder_an_update():
    schedule = Schedule(
        ScheduleConfig(coverage_start=2, paper_coverage=True, no_schedule=True), OUTPUTS
    )
    before, even, odd = (schedule.training(update, EpochClock(10)) for update in (19, 20, 21))
    assert (list(before.tasks), before.coverage, before.consistency) == (OUTPUTS, {}, 1)
    assert (even.tasks, even.coverage) == ({"category": 0.1, "headline": 1}, {"headline": 0.2})
    assert (odd.tasks, odd.coverage) == ({"category": 0.1, "summary": 1}, {"summary": 1})
    assert even.consistency == odd.consistency == 0


@pytest.mark.parametrize("flags", [{}, {"paper_coverage": True, "joint_coverage": True}])
def test_the_default_coverage_phase_keeps_everything_on(flags):
    config = ScheduleConfig(coverage_start=0, **flags)
    loss_weights = Schedule(config, OUTPUTS).training(0, EpochClock(10))
    assert (list(loss_weights.tasks), loss_weights.consistency) == (OUTPUTS, 1)
    assert loss_weights.coverage == {"headline": 0.2, "summary": 1}


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ({"task_weights": "0.1,1,1"}, "cannot read '0.1'"),
        ({"consistency": "loose"}, "--consistency must be one of"),
        ({"schedule_alpha": 0}, "--schedule-alpha must be above 0"),
    ],
)
def test_bad_settings_are_named(flags, cause):
    with pytest.raises(InputError, match=cause):
        Schedule(ScheduleConfig(**flags), OUTPUTS)


@given(st.lists(st.tuples(st.integers(1, 999), st.integers(1, 999)), min_size=1, max_size=5))
def test_the_clock_adds_up_the_epochs_of_runs_at_different_paces(runs):
    clock, update = EpochClock(1), 0
    for updates, pace in runs:
        clock = clock.paced(update, pace)
        update += updates
        # To the last bit, so that a resumed run stays equal to an unbroken one.
        assert clock.paced(update, pace) == clock
    assert clock.epochs(update) == pytest.approx(sum(updates / pace for updates, pace in runs))


def test_the_clock_starts_again_with_the_update_count():
    assert EpochClock(10).paced(20, 5).paced(0, 5).epochs(5) == 1
