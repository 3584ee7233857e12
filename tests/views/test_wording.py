import math

import pytest

from bnlang.views.wording import decimal, from_log, is_certain, mean_and_sd, one_line, percentage


@pytest.mark.parametrize(
    "chance, as_decimal, as_percentage",
    [
        (0, "0", "0%"),
        (1e-300, "1.00e-300", "1.0e-300"),
        (4e-5, "4.00e-05", "4.0e-05"),
        (0.00025, "2.50e-04", "0.025%"),
        (0.28417, "0.2842", "28.4%"),
        (0.9996, "0.9996", ">99.9%"),
        (0.99996, ">0.9999", ">99.9%"),
        (1.0, ">0.9999", ">99.9%"),
    ],
)
def test_an_uncertain_chance_is_never_0_or_1(chance, as_decimal, as_percentage):
    assert (decimal(chance, False), percentage(chance, False)) == (as_decimal, as_percentage)


def test_certainty_is_judged_by_the_other_states():
    assert is_certain({"a": 1.0, "b": 0.0}) and not is_certain({"a": 1.0, "b": 1e-18})
    assert (decimal(1.0, True), percentage(1.0, True)) == ("1", "100%")


@pytest.mark.parametrize(
    "log, spelt",
    [
        (0.0, "1"),
        (-1e-9, ">0.9999"),
        (math.log(0.002084100239), "0.002084"),
        (math.log(2.5) - 4000 * math.log(10), "2.500e-4000"),
        (math.log(9.99999) - 4000 * math.log(10), "1.000e-3999"),
    ],
)
def test_evidence_below_what_a_float_holds(log, spelt):
    assert from_log(log) == spelt


def test_a_mean_keeps_the_digits_that_its_spread_calls_for():
    assert mean_and_sd({"mean": 2024.3125, "sd": 0.5}) == "mean 2024.312, sd 0.5"
    assert mean_and_sd({"mean": 1e-17, "sd": 1.0}) == "mean 0, sd 1"
    assert mean_and_sd({"mean": 3.0, "sd": 0.0}) == "mean 3, sd 0"


def test_a_name_cannot_steer_the_terminal():
    assert one_line("a\x1b[2J\nb\u202e\x9b") == "a\ufffd[2J b\ufffd\ufffd"
