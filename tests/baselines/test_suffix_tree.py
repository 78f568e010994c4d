from collections import Counter

import numpy as np
import pytest

from tirp_core.baselines import SuffixTree
from tirp_core.errors import LimitError, TirpError


def test_abracadabra_gives_the_published_tree():
    tree = SuffixTree(order=12, alpha=0.01).fit(["abracadabra"])
    assert ["".join(context) for context in tree.contexts_] == ["", *"abcdr", "ca", "da", "ra"]
    root = {"a": 0.4533, "b": 0.1819, "c": 0.0915, "d": 0.0915, "r": 0.1819}
    assert tree.next_symbol() == pytest.approx(root, abs=5e-5)
    assert tree.next_symbol("a")["b"] == pytest.approx(0.4985)
    for context, certain in {"b": "r", "c": "a", "d": "a", "r": "a", "ca": "d", "da": "b", "ra": "c"}.items():
        assert tree.next_symbol(context)[certain] == pytest.approx(0.996)


def naive_tree(streams, tree):
    alphabet = sorted({symbol for stream in streams for symbol in stream})
    shares = {}
    for length in range(tree.order + 1):
        pairs = [(s[at - length : at], s[at]) for s in streams for at in range(length, len(s))]
        both = Counter(pairs)
        for context, times in Counter(context for context, _ in pairs).items():
            frequent = tree.full or times >= tree.p_min * len(pairs)
            if not context or (frequent and context[1:] in shares):
                shares[context] = np.array([both[context, symbol] / times for symbol in alphabet])
    kept = {""}
    for context, own in shares.items():
        for p, q in zip(own, shares[context[1:]], strict=True):
            if tree.full or (p >= tree.gamma_min and (p >= tree.r * q or p * tree.r <= q)):
                kept |= {context[cut:] for cut in range(len(context))}
    return {c: shares[c] * (1 - len(alphabet) * tree.gamma_min) + tree.gamma_min for c in kept}


@pytest.mark.parametrize("seed", range(12))
def test_every_prediction_is_that_of_the_longest_suffix_in_a_naive_tree(seed):
    random = np.random.default_rng(seed)
    streams = ["".join(random.choice(list("aaabbc"), random.integers(1, 40))) for _ in range(4)]
    tree = SuffixTree(order=seed % 5, p_min=0.02, r=1.9, full=seed > 9).fit(streams)
    expected = naive_tree(streams, tree)
    assert {"".join(context) for context in tree.contexts_} == set(expected)
    for history in (stream[:stop] for stream in [*streams, "abxabcab"] for stop in range(len(stream))):
        suffix = next(history[cut:] for cut in range(len(history) + 1) if history[cut:] in expected)
        assert list(tree.next_symbol(history).values()) == pytest.approx(expected[suffix])


def test_counts_never_cross_streams():
    tree = SuffixTree(order=1, full=True).fit(["ab", "ab", "ab"])
    assert tree.contexts_ == [(), ("a",)]


def test_impossible_settings_are_refused():
    with pytest.raises(TirpError, match="no symbols"):
        SuffixTree().fit([""])
    with pytest.raises(TirpError, match="gamma_min"):
        SuffixTree(gamma_min=0.5).fit(["abc"])
    with pytest.raises(LimitError, match="Lower the order"):
        SuffixTree(order=5, full=True).fit([np.random.default_rng(0).integers(0, 500, 20_000).tolist()])
