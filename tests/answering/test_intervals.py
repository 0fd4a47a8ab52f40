import numpy
import pytest
from scipy.stats import binomtest, ttest_1samp

from benchmarks.accuracy.coverage import Setting, coverage
from dcmn_plugin.answering.statistics import (
    Estimate,
    accuracy_interval,
    difference_interval,
    mean_interval,
    passage_numbers,
)

RIGHT = numpy.random.default_rng(0).random(200) < 0.7


def test_intervals_hold_the_truth_where_standard_errors_over_questions_do_not():
    # 300 trials fix a coverage to within 2.5 points. The benchmark runs many more.
    accuracy, difference, naive = coverage(Setting(30, 20, passage_share=0.5), trials=300)
    assert 92 <= accuracy <= 98 and 92 <= difference <= 98 and naive < 70


def test_independent_questions_get_wilsons_interval():
    wilson = binomtest(int(RIGHT.sum()), len(RIGHT)).proportion_ci(method="wilson")
    assert accuracy_interval(RIGHT, range(200))[1:] == pytest.approx(tuple(wilson), abs=0.003)


def test_asking_each_question_again_on_its_passage_narrows_nothing():
    again = accuracy_interval(numpy.tile(RIGHT, 4), [*range(200)] * 4)
    assert again == pytest.approx(accuracy_interval(RIGHT, range(200)), abs=0.002)


def test_seeds_that_differ_get_students_t():
    by_seed = [[0.50] * 20, [0.53] * 20, [0.58] * 20]
    expected = ttest_1samp([0.50, 0.53, 0.58], 0).confidence_interval()
    assert mean_interval(by_seed, range(20))[1:] == pytest.approx(tuple(expected))


def test_the_passages_spread_never_narrows_that_of_the_seeds():
    by_seed = numpy.random.default_rng(0).random((3, 200)) < [[0.55], [0.6], [0.7]]
    low, high = ttest_1samp(by_seed.mean(axis=1), 0).confidence_interval()
    assert mean_interval(by_seed, range(200)).margin >= (high - low) / 2 - 1e-12


@pytest.mark.parametrize("passages", [[0], [0, 0, 0], [0, 1], [0, 0, 1, 1, 2], range(5000)])
@pytest.mark.parametrize("wrong", [0, 1, 5000])
@pytest.mark.parametrize("seeds", [1, 3])
def test_an_interval_has_a_width_and_stays_in_range(passages, wrong, seeds):
    right = [[at >= wrong for at in range(len(passages))]] * seeds
    mean, low, high = accuracy_interval(right, passages)
    assert 0 <= low <= mean <= high <= 1 and low < high
    mean, low, high = difference_interval(right, right, passages)
    assert -1 <= low < mean == 0 < high <= 1


def test_a_difference_is_paired_and_is_the_second_less_the_first():
    better = RIGHT | (numpy.arange(200) % 5 == 0)
    gain = difference_interval(RIGHT, better, range(200))
    assert gain.mean == pytest.approx(better.mean() - RIGHT.mean())
    assert gain.low > 0 and gain.margin < accuracy_interval(RIGHT, range(200)).margin


def test_the_order_of_the_questions_changes_nothing():
    passages = [at // 3 for at in range(200)]
    assert accuracy_interval(RIGHT[::-1], passages[::-1]) == accuracy_interval(RIGHT, passages)


def test_questions_share_a_number_if_they_share_a_passage():
    texts = ["A.", "B.", "A.", "", "", "@entity1 won", "@entity7 won"]
    assert passage_numbers(texts) == [0, 1, 0, 2, 3, 4, 4]


def test_the_ends_are_rounded_outwards():
    assert Estimate(0.0, -0.0002, 0.0002).in_points(signed=True) == "+0.0 (-0.1 to +0.1)"
    assert Estimate(1.0, 0.9996, 1.0).in_points() == "100.0 (99.9 to 100.0)"
