import numpy as np
import pytest

from tirp_core.baselines import SequenceLabeller
from tirp_core.errors import TirpError

pytest.importorskip("torch", reason="PyTorch is an optional extra")


def regimes(count, seed):
    random, time = np.random.default_rng(seed), np.arange(20)
    change = random.integers(5, 16, (count, 1))
    return 0.1 * np.maximum(0, time - change + 1) + random.normal(0, 0.1, (count, 20)), time >= change


@pytest.mark.parametrize("causal, best_possible, aim", [(True, 0.125, 0.14), (False, 0.01, 0.03)])
def test_a_change_of_regime_is_found_nearly_as_well_as_is_possible(causal, best_possible, aim):
    network = SequenceLabeller(causal=causal).fit(*regimes(2_000, seed=0))
    fresh, labels = regimes(10_000 if causal else 3_000, seed=1)
    probability = np.array(network.predict(fresh)[0])
    assert best_possible < -np.log(np.where(labels, probability, 1 - probability)).mean() <= aim


@pytest.mark.parametrize("causal", [True, False])
def test_only_the_centred_network_looks_ahead_and_neither_looks_at_other_sequences(causal):
    sequences, labels = regimes(40, seed=0)
    network = SequenceLabeller(causal=causal, epochs=2).fit(sequences, labels)
    means, spreads = network.predict([sequences[0], sequences[0][:9]])
    assert np.allclose(means[0][:9], means[1], atol=1e-6) == causal
    assert np.allclose(spreads[0][:9], spreads[1], atol=1e-6) == causal
    assert spreads[0].min() > 0
    assert network.predict([sequences[0][:9]])[0][0] == pytest.approx(means[1], abs=1e-6)


def test_labels_must_match_the_steps():
    with pytest.raises(TirpError, match="one label"):
        SequenceLabeller().fit([[0.1, 0.2]], [[1]])
