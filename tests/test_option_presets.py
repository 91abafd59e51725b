"""What the presets for attention's further options tell the reader."""

import math

import numpy as np
from numpy.testing import assert_allclose

from tests.test_presets import edited, run


def test_a_step_against_a_cache():
    title = "A step against a key-value cache"
    assert_allclose(run(title).output, [[4.5, 1]])
    assert run(title, query_offset=None).weights.tolist() == [[[1, 0, 0, 0]]]


def test_a_causal_window():
    assert_allclose(run("A causal window").output[:, 0], [3, 6, 4.5, 3, 9])
    assert_allclose(run("A causal window", window=3).output[:, 0], [3, 6, 4, 5, 6])


def test_alibi():
    assert_allclose(run("ALiBi").scores[:2, 0], [[0, -0.5, -1, -1.5], [0, -0.25, -0.5, -0.75]])


def test_a_soft_cap():
    assert_allclose(run("A soft cap").scores[0, 2], [2 * math.tanh(score / 2) for score in (3, 6, 9)])
    assert (
        run("A soft cap").weights[0, 2].max()
        < 0.36
        < 0.95
        < run("A soft cap", softcap=None).weights[0, 2].max()
    )


def test_a_bias_on_the_scores():
    trace = run("A bias on the scores")
    assert_allclose(trace.weights[0, 1, 0], math.e**3 / (math.e**3 + 2))
    assert edited(trace, "score_bias", (1, 2), 5).weights[0, 1].argmax() == 2


def test_normalised_queries_and_keys():
    title = "Normalised queries and keys"
    assert_allclose(run(title).raw_scores[0, 0], [2, 2, 0], atol=1e-5)
    assert run(title, q_norm=[3, 3]).weights[0, 2, 2] > 0.95 > run(title).weights[0, 2, 2]


def test_rope_on_part_of_each_head():
    assert_allclose(
        run("RoPE on part of each head").raw_scores[0, 0], np.cos(range(4)) + np.array([4, 0, 4, 0])
    )


def test_only_q_k_and_v():
    share = 1 / (math.exp(4 / math.sqrt(2)) + 2)
    assert_allclose(run("Only Q, K and V").output, [[15 * share, 10 - 15 * share]])
