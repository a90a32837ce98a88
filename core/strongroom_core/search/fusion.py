"""Joins the evidence for each passage into one score between 0 and 1."""

import numpy as np

from strongroom_core.index.arrays import resized
from strongroom_core.index.matrix import ABSENT

DOCUMENT_SHARE = 0.3
MEANING_SHARE = 0.4
DEPTH = 300
FEEDBACK = 0.0
FEEDBACK_DOCS = 3
COVER = 0.0
COVER_POWER = 2
DOC_DENSE = 0.0
DOC_MEAN = 0.0


def by_keyword(catalog, keywords, contents):
    passages = keywords.passages * contents[catalog.content_of]
    top = passages.max()
    if not top:
        return passages
    whole = keywords.contents * contents
    whole *= DOCUMENT_SHARE / whole.max()
    scores = passages * ((1 - DOCUMENT_SHARE) / top) + whole[catalog.content_of] * (passages > 0)
    scores += COVER * keywords.cover**COVER_POWER * (passages > 0)
    return scores / scores.max()


def with_meaning(catalog, keyword, meaning, contents, share, alone):
    cosines = resized(meaning.matrix.similarities(meaning.vector), catalog.size, ABSENT)
    cosines[~contents[catalog.content_of]] = ABSENT
    eligible = (keyword > 0) | (cosines >= (meaning.floor if alone else 2))

    def fuse(cosines):
        top = np.partition(cosines, -min(DEPTH, len(cosines)))[-DEPTH:]
        high, low = top.max(), max(0, top.min())
        near = np.clip((cosines - low) / max(high - low, 1e-6), 0, 1)
        if DOC_DENSE:
            near = (1 - DOC_DENSE) * near + DOC_DENSE * catalog.best_of_each(near)[
                catalog.content_of
            ]
        return (((1 - share) * keyword + share * near + 1e-6) * eligible).astype(np.float32)

    scores = fuse(cosines)
    if FEEDBACK:
        best = np.argpartition(-scores, FEEDBACK_DOCS)[:FEEDBACK_DOCS]
        best = best[cosines[best] > ABSENT]
        if len(best):
            v = meaning.vector + FEEDBACK * meaning.matrix.vectors(best).mean(axis=0)
            c = resized(meaning.matrix.similarities(v / np.linalg.norm(v)), catalog.size, ABSENT)
            c[cosines == ABSENT] = ABSENT
            scores = fuse(c)
    return scores
