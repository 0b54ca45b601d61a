import json

import numpy as np

from arena.sdk import Bot, Coach
from arena.sdk.running import respond

REQUEST = {"type": "play", "id": 2, "legal": ["2C", "3C"]}


def reply_of(bot, **more):
    return json.loads(respond(bot, REQUEST | more))


def test_a_coachs_values_go_with_one_reply():
    class Mine(Coach):
        def play(self, view):
            if view.weigh:
                self.values = dict.fromkeys(view.weigh, np.float32(0.5))
            return "2C"

    coach = Mine()
    assert reply_of(coach, weigh=["3C"]) == {"id": 2, "card": "2C", "values": {"3C": 0.5}}
    assert reply_of(coach) == {"id": 2, "card": "2C"}


def test_a_plain_bot_may_keep_values_of_its_own():
    class Learner(Bot):
        def play(self, view):
            self.note, self.values = "hm", {("state", 1): [0.5]}
            return "2C"

    bot = Learner()
    assert reply_of(bot, weigh=["3C"]) == {"id": 2, "card": "2C", "note": "hm"}
    assert bot.values
