import pytest
from choice import PROXIES, ROUGES, choose


def system(proxies=50.0, headline=30.0, summary=40.0):
    return {
        "consistency_proxies": dict.fromkeys(PROXIES, proxies),
        "headline": dict.fromkeys(ROUGES, headline),
        "summary": dict.fromkeys(ROUGES, summary),
    }


def test_the_largest_gain_within_the_tolerance_wins():
    candidates = {"free": system(51), "cheap": system(52, 29.8), "costly": system(60, 29)}
    chosen = choose({"schedule": system(), **candidates})
    assert chosen == ("cheap", 2, pytest.approx(0.2))
    assert chosen.qualifies


def test_a_better_headline_does_not_pay_for_a_worse_summary():
    scores = {"schedule": system(), "lopsided": system(55, 35, 39), "even": system(51)}
    assert choose(scores).name == "even"


def test_with_no_gain_or_too_high_a_cost_the_choice_is_marked_as_a_stand_in():
    candidates = {"no gain": system(50), "costly": system(53, 29), "costlier": system(60, 28)}
    chosen = choose({"schedule": system(), **candidates})
    assert chosen.name == "costly"
    assert not chosen.qualifies
