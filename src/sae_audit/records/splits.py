"""Groups of dependent cases, and the default split that keeps each whole."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from sae_audit.arrays import Bools, Ints
from sae_audit.records.digest import digest


def join_groups(texts: Sequence[str], names: Sequence[str]) -> Ints:
    """Cases are one group when they share a text or a group name, directly or through others."""
    first: dict[tuple[str, str], int] = {}
    links = [
        (i, first.setdefault(key, i))
        for i, (text, name) in enumerate(zip(texts, names, strict=True))
        for key in (("text", text), ("name", name))
        if key[1]
    ]
    graph = coo_array((np.ones(len(links)), tuple(np.array(links).T)), shape=(len(texts),) * 2)
    return connected_components(graph, directed=False)[1].astype(int)


def seeded_split(
    texts: Sequence[str], groups: Ints, labels: Bools, control: Bools, seed: int
) -> Bools:
    """Whether each case is in the confirm split: half of the groups of each make-up.

    A group's place in the draw comes from its own text. So when groups are added, the ones that
    chose a latent are not dealt afresh into confirm: only those next to the dividing line can move.
    """
    has_positive, has_negative = (np.bincount(groups, c & ~control) > 0 for c in (labels, ~labels))
    make_up = 2 * has_positive + has_negative
    lots = [digest([seed, texts[first]]) for first in np.unique(groups, return_index=True)[1]]
    dealt = np.lexsort((np.array(lots), make_up))
    confirm = np.zeros(len(dealt), bool)
    for kind in np.unique(make_up):
        places = np.flatnonzero(make_up[dealt] == kind)
        # Odd groups left over go to the two splits in turn.
        confirm[dealt[places[: np.count_nonzero(places % 2 == 0)]]] = True
    return confirm[groups]
