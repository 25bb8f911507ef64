from itertools import combinations, pairwise

from memhooks.entities.clustering import clusters, reachable


def test_a_ring_of_cliques_falls_into_its_cliques():
    cliques = [[f"{letter}{n}" for n in range(5)] for letter in "abcdef"]
    pairs = [pair for clique in cliques for pair in combinations(clique, 2)]
    pairs += [(one[0], other[1]) for one, other in pairwise([*cliques, cliques[0]])]
    assert clusters(pairs) == clusters(pairs[::-1]) == cliques


def test_reach_is_counted_in_steps_either_way():
    pairs = [*pairwise("abcde"), ("x", "y")]
    assert reachable(pairs, "c", 1) == set("bcd")
    assert reachable(pairs, "e") == set("abcde")
    assert reachable(pairs, "alone") == {"alone"}
