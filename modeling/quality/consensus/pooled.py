"""Three models of annotators' confusions, held in check by a weighted vote.

A confusion model corrects biased annotators, but takes votes to be independent given one true label. That
makes it too sure, and on matters of opinion its classes drift from the labels that they are named after.
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import scipy

from modeling.quality.consensus.bwa import bwa
from modeling.quality.consensus.crowd import MAX_CONFUSION_CELLS, Crowd, normalised
from modeling.quality.consensus.hierarchical import hierarchical
from modeling.quality.consensus.ibcc import ibcc
from modeling.quality.estimates import Floats

# The next three numbers were chosen on simulated crowds.
SOFTENING = 0.7  # A power of the models' probabilities.
VOTE_WEIGHT, HALF_WEIGHT_VOTES = 0.25, 20  # The weighted vote's part grows with an item's votes, up to this.
MAX_VOTE_CELLS = 100_000_000  # Votes times labels, which sets the time of a round.
# The square root of a count has a variance of 1/4, and a logistic curve of slope 1.7 is close to the normal.
SLOPE = 1.7 * 2**0.5


def pooled(crowd: Crowd) -> Floats:
    """(items, labels) probabilities. Past the limits on size, they come from the weighted vote alone."""
    votes = crowd.counts.sum(axis=1, keepdims=True)
    leads = scipy.special.softmax(
        SLOPE * np.sqrt(bwa(crowd) * votes), axis=1
    )  # The chance of leading in the whole crowd.
    if crowd.confusion_cells > MAX_CONFUSION_CELLS or crowd.votes.nnz * crowd.labels > MAX_VOTE_CELLS:
        return leads
    with ThreadPoolExecutor(1) as aside:
        with_shared_mistakes = aside.submit(hierarchical, crowd, True)
        mean = (ibcc(crowd) + (hierarchical(crowd, False) + with_shared_mistakes.result())) / 3
    weight = (1 - VOTE_WEIGHT * votes / (votes + HALF_WEIGHT_VOTES)) * _trust(crowd, mean)
    modelled = weight * normalised(mean**SOFTENING)
    return modelled + (1 - modelled.sum(axis=1, keepdims=True)) * leads


def _trust(crowd: Crowd, truth: Floats) -> Floats:
    """(classes,) 1 where at least half of the votes on a class's items are for its label, then falling."""
    own_share = normalised(truth.T @ crowd.counts + 1e-9).diagonal()
    return np.minimum(2 * own_share, 1) ** 2
