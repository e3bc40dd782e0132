"""Tiny real matchers, whose answers do not depend on the starter's weights."""

import numpy as np

from models.version import EmbeddingTable, TrainedModel

TABLE = EmbeddingTable(("kettle", "socks"), np.array([[2.0], [-2.0]]))


def _matcher(threshold):
    thresholds = dict.fromkeys(["reject", "match", "accept"], threshold)
    return TrainedModel("averaged", {"thresholds": thresholds}, TABLE)


SOUND = _matcher(0.5)
GULLIBLE = _matcher(0.0)  # It takes a kettle for socks.
