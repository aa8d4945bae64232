from collections import Counter

import numpy as np

text = "the quick fox saw the lazy dog and the dog saw the fox".split()
vocabulary = {word: i for i, (word, _) in enumerate(Counter(text).most_common())}
DIM = 8
rng = np.random.default_rng(12)
inner = rng.normal(0, 0.1, (len(vocabulary), DIM))
outer = rng.normal(0, 0.1, (DIM, len(vocabulary)))


def softmax(z):
    e = np.exp(z - z.max())
    return e / e.sum()


for epoch in range(30):
    for centre, context in zip(text, text[1:]):
        h = inner[vocabulary[centre]]
        error = softmax(h @ outer)
        error[vocabulary[context]] -= 1
        inner[vocabulary[centre]] -= 0.1 * outer @ error
        outer -= 0.1 * np.outer(h, error)
print(inner @ inner[0])
