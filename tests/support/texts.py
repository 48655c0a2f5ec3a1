"""Made-up requests to a shop, in which one word or two tell the topic."""

import numpy as np

TOPICS = {
    "billing": ("invoice", "refund", "charged", "счёт", "发票"),
    "delivery": ("parcel", "courier", "late", "посылка", "快递"),
    "account": ("password", "login", "locked", "пароль", "密码"),
}
FILLERS = ("my", "the", "is", "was", "please", "help", "again", "today", "I", "and", "need", "it", "!", "?", "🙂")


def requests(rows=240, seed=0):
    random = np.random.default_rng(seed)
    topics = random.choice(list(TOPICS), rows).tolist()
    words = ([*random.choice(FILLERS, random.integers(3, 9)), *random.choice(TOPICS[topic], 2)] for topic in topics)
    return {"request": [" ".join(random.permutation(own)) for own in words], "topic": topics}
