"""Neighbourhoods and clusters in an undirected graph."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable

Edge = tuple[str, str]
_Weights = dict[str, Counter[str]]  # node -> neighbour -> weight; a loop counts twice


def reachable(pairs: Iterable[Edge], start: str, steps: float = math.inf) -> set[str]:
    """The nodes within that many steps of `start`, itself included."""
    graph, found, frontier = _graph(pairs), {start}, {start}
    while frontier and steps > 0:
        frontier = {other for node in frontier for other in graph.get(node, ())} - found
        found |= frontier
        steps -= 1
    return found


def clusters(pairs: Iterable[Edge]) -> list[list[str]]:
    """Groups that link mostly to each other, largest first, by the Louvain method."""
    graph = _graph(pairs)
    members = {node: [node] for node in graph}
    while len(set((group := _best_groups(graph)).values())) < len(graph):
        # Each group becomes one node of a smaller graph, whose nodes are then grouped in turn.
        merged: _Weights = defaultdict(Counter)
        joined: dict[str, list[str]] = defaultdict(list)
        for node, neighbours in graph.items():
            joined[group[node]] += members[node]
            for other, weight in neighbours.items():
                merged[group[node]][group[other]] += weight
        graph, members = merged, joined
    return sorted(map(sorted, members.values()), key=lambda names: (-len(names), names))


def _graph(pairs: Iterable[Edge]) -> _Weights:
    graph: _Weights = defaultdict(Counter)
    for one, other in sorted(pairs):
        graph[one][other] = graph[other][one] = 1
    return graph


def _best_groups(graph: _Weights) -> dict[str, str]:
    """Move each node to the neighbouring group that raises modularity most, until none moves."""
    degree = {node: neighbours.total() for node, neighbours in graph.items()}
    group, group_degree = {node: node for node in graph}, dict(degree)
    total, moved = sum(degree.values()), True
    while moved:
        moved = False
        for node, neighbours in graph.items():
            old = group[node]
            group_degree[old] -= degree[node]
            links = {old: 0}  # first, so that a tie moves nothing
            for other, weight in neighbours.items():
                if other != node:
                    links[group[other]] = links.get(group[other], 0) + weight
            gains = {g: n * total - group_degree[g] * degree[node] for g, n in links.items()}
            group[node] = new = max(gains, key=gains.__getitem__)
            group_degree[new] += degree[node]
            moved |= new != old
    return group
