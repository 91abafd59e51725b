from mha_gui.learning.scaling import experiment


def test_the_experiment_gives_the_published_figures():
    table = [
        (
            d_k,
            round(unscaled.score_std, 2),
            *(round(each.top_weight, 3) for each in (unscaled, scaled)),
            *(round(each.gradient_size, 3) for each in (unscaled, scaled)),
        )
        for d_k, unscaled, scaled in experiment()
    ]
    assert table == [
        (4, 1.74, 0.493, 0.306, 0.336, 0.340),
        (64, 7.40, 0.861, 0.323, 0.163, 0.347),
        (512, 20.89, 0.951, 0.319, 0.066, 0.349),
    ]
