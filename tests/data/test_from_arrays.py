import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chainproof import Comparisons, InputError
from chainproof.runtime.threads import limit_threads

CONTAINERS = [list, tuple, np.array, pd.Series, pl.Series, lambda x: np.array(x, object)]
LABELS = [
    st.integers(0, 6),
    st.integers(-3, 3),
    st.sampled_from([1, 900, 10**9, 2**62]),
    st.sampled_from(["000", "0", "null", "Núñez", "NA"]),
]


def sides(data):
    return [data.subjects[i] for i in data.a], [data.subjects[i] for i in data.b]


@given(st.data(), st.sampled_from(CONTAINERS), st.sampled_from(LABELS))
def test_rows_come_back_as_given(draw, container, labels):
    pair = st.lists(labels, min_size=2, max_size=2, unique=True)
    a, b = map(list, zip(*draw.draw(st.lists(pair, min_size=1, max_size=12)), strict=True))
    data = Comparisons.from_arrays(container(a), container(b), container([1] * len(a)))
    assert data.subjects == tuple(sorted({*a, *b}))
    assert {type(subject) for subject in data.subjects} == {type(a[0])}
    assert sides(data) == (a, b)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("label", [lambda i: 2 * i + 1, lambda i: i * 10**12, lambda i: f"s{i}"])
def test_long_columns_with_rare_labels(label, threads):
    rng = np.random.default_rng(0)
    a = [label(i) for i in rng.integers(0, 50, 210_000).tolist()]
    b = [label(i) for i in (50 + rng.zipf(2, 210_000) % 5000).tolist()]
    with limit_threads(threads):
        data = Comparisons.from_arrays(a, b, np.ones(len(a)))
    assert data.subjects == tuple(sorted({*a, *b}))
    assert sides(data) == (a, b)


@pytest.mark.parametrize("rare", ["-3", "07", "+7", "-0", "7.0", "x", str(2**31 - 1)])
def test_long_columns_of_numerals_keep_their_spelling(rare):
    a = [*map(str, range(60_000)), rare]
    data = Comparisons.from_arrays(a, ["y"] * len(a), np.ones(len(a)))
    assert sides(data)[0] == a


def test_integers_beyond_64_bits():
    data = Comparisons.from_arrays([2**70, 1], np.array([2**64 - 1, 2], np.uint64), [1, 1])
    assert data.subjects == (1, 2, 2**64 - 1, 2**70)


@pytest.mark.parametrize(
    ("outcome", "stored", "kind"),
    [
        ([1.0, -1.0], [1, -1], np.int8),
        ([True, False], [1, -1], np.int8),
        ([0.5, 1], [0.5, 1], np.float64),
        ([-128, 257], [-128, 257], np.float64),
    ],
)
def test_outcomes_are_small_only_where_they_fit(outcome, stored, kind):
    data = Comparisons.from_arrays([0, 1], [1, 0], outcome)
    assert (data.outcome.tolist(), data.outcome.dtype) == (stored, kind)


def test_the_callers_arrays_are_not_shared():
    a, b = np.array([0, 1], np.int32), np.array([1, 0], np.int32)
    outcome, count = np.array([1, -1], np.int8), np.array([1.0, 1.0])
    data = Comparisons.from_arrays(a, b, outcome, count, count, {"x": count}, a)
    ours = [data.a, data.b, data.outcome, data.count, *data.covariates.values(), data.cluster]
    assert not any(np.shares_memory(x, y) for x in ours for y in (a, b, outcome, count))


def test_a_row_that_counts_zero_is_as_if_absent():
    data = Comparisons.from_arrays(
        list("ABC"), list("BCD"), [1, 0, -1], [0, 2, 3], home=[1, 0, -1], cluster=list("xyz")
    )
    assert data.subjects == ("B", "C", "D")
    assert sides(data) == (["B", "C"], ["C", "D"])
    assert data.covariates["home"].tolist() == [0, -1]
    assert data.cluster.tolist() == [0, 1]


@pytest.mark.parametrize(("a", "b"), [(["A"], ["C"]), ([2], [0])])
def test_subjects_set_the_order_and_may_be_idle(a, b):
    data = Comparisons.from_arrays(a, b, [1], subjects=["C", "idle", "A"])
    assert (data.subjects, sides(data)) == (("C", "idle", "A"), (["A"], ["C"]))


def test_take_keeps_every_column_aligned():
    data = Comparisons.from_arrays([0, 1], [1, 2], [1, -1], [2, 3], [1, 0], cluster=[7, 9])
    part = data.take(np.array([1, 1]))
    columns = [part.a, part.b, part.outcome, part.count, part.covariates["home"], part.cluster]
    assert np.array(columns).T.tolist() == [[1, 2, -1, 3, 0, 1]] * 2
    assert part.subjects == (0, 1, 2)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"b": ["B"]}, "a has 2, b has 1"),
        ({"a": [], "b": [], "outcome": []}, "no comparisons"),
        ({"a": "AB"}, "a must be a list"),
        ({"a": np.zeros((2, 2))}, "a must be a list"),
        ({"b": ["B", "B"]}, "Row 2 .* compares 'B' with itself"),
        ({"a": [0, 1], "b": [1, 1]}, "Row 2 .* compares 1 with itself"),
        ({"a": ["A", " "]}, "Row 2 .* blank or missing name"),
        ({"a": ["A", None]}, "Row 2 .* blank or missing name"),
        ({"a": [1.0, np.nan]}, "Row 2 .* blank or missing name"),
        ({"a": pd.Series([1, None], dtype="Int64")}, "Row 2 .* blank or missing name"),
        ({"a": pl.Series(["A", None])}, "Row 2 .* blank or missing name"),
        ({"a": [1, 2], "b": ["2", "1"]}, "differ only in type"),
        ({"outcome": [1, np.nan]}, "Row 2 .* outcome nan"),
        ({"outcome": [1, "win"]}, "Row 2 .* outcome 'win'"),
        ({"count": [1, -1]}, "Row 2 .* cannot be negative"),
        ({"count": [1, np.nan]}, "Row 2 .* count nan"),
        ({"count": [0, 0]}, "every count is 0"),
        ({"home": [1, 2]}, "Row 2 .* home value 2"),
        ({"covariates": {"rest": [1, np.inf]}}, "Row 2 .* rest value inf"),
        ({"cluster": ["x", None]}, "Row 2 .* missing cluster"),
        ({"subjects": ["A", "B"]}, "Row 2 .* 'C', which is not among"),
        ({"subjects": ["A", "B", "C", "A"]}, "'A' twice"),
    ],
)
def test_bad_columns_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        Comparisons.from_arrays(**{"a": ["A", "B"], "b": ["B", "C"], "outcome": [1, 1]} | change)
