"""Writes what a release's users have saved: a store, and a pickle, of every learner.

    PYTHONPATH=<that release's src> python tests/released/write.py FOLDER POSTGRESQL_URL

The database must be empty. Every loss is generated. `expected.json` holds what the release itself
said of each learner, and what it did next.
"""

import json
import lzma
import pickle
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import regretless as rg

NAMES = ["eu", "us", "asia"]
LONG = {"Bandit", "Combiner", "Hedge", "Tuner"}  # these play past a snapshot


def learners():
    simplex, ball = rg.Simplex(NAMES), rg.Ball(3, radius=0.5)
    knobs = {"batch": rg.Knob(1, 512, log=True, integer=True), "timeout": (0.01, 2.0)}
    made = [
        rg.AdaGrad(ball),
        rg.Ader(simplex, horizon=100),
        rg.Bandit(NAMES, seed=1),
        rg.BOA(NAMES, prior={"eu": 2, "us": 1, "asia": 1}),
        rg.CoinBetting(3, lipschitz=2),
        rg.Combiner(NAMES),
        rg.DekelEldanKoren(ball, seed=1),
        rg.DelayedTsallis(3, seed=1),
        rg.Exp3(NAMES, seed=1),
        rg.Exp3IX(3, horizon=500, seed=1),
        rg.Exp4(3, [[1, 0, 0], [0.1, 0.6, 0.3]], seed=1),
        rg.FixedShare(NAMES),
        rg.FKM(rg.Box([0, 0, 0], [0.3, 0.3, 0.3]), seed=1),
        rg.FollowTheLeader(simplex),
        rg.FTRL(simplex, rg.Tsallis(), rate=rg.Decay(0.5)),
        rg.GeometricHedge(np.eye(3), seed=1),
        rg.GradientDescent(ball, maximize=True),
        rg.HazanLevy(simplex, seed=1),
        rg.Hedge(NAMES),
        rg.KernelMethod(rg.Box(0, 1), seed=1),
        rg.MirrorDescent(rg.Simplex(3), rg.Negentropy()),
        rg.MLPoly(NAMES),
        rg.MultiPoint(ball, radius=0.01),
        rg.OnlineNewtonStep(simplex),
        rg.OptimisticFTRL(rg.Simplex(3), rg.Negentropy()),
        rg.Residual(ball, seed=1),
        rg.SahaTewari(ball, seed=1),
        rg.SCRiBLe(simplex, seed=1),
        rg.SwitchingExp3(3, seed=1),
        rg.TsallisINF(NAMES, seed=1),
        rg.Tuner(knobs, seed=1),
        rg.TwoPoint(simplex, seed=1),
        rg.UCB(3),
    ]
    more = {
        "numbered Bandit": rg.Bandit(3, seed=2, maximize=True),
        "Bandit of pairs": rg.Bandit([("eu", 1), ("eu", 2), ("us", 1)], seed=3),
        "Combiner by ML-Poly": rg.Combiner(3, method="mlpol", loss="absolute"),
    }
    return {type(one).__name__: one for one in made} | more


def as_json(value):
    return json.loads(json.dumps(value, default=np.ndarray.tolist))


def coordinates(action):
    if isinstance(action, dict):
        return list(action.values())
    return [coordinates(one) for one in action] if isinstance(action, list) else action


def combiner_with_a_favourite():
    """A combiner that has learned to trust one expert, and a ticket that is still open."""
    rng, combiner = np.random.default_rng(0), rg.Combiner(["good", "high", "noisy"])
    for target in rng.normal(100, 20, 300):
        combiner.tell(combiner.ask(target + rng.normal([0, 20, 0], [2, 10, 30])), target)
    return combiner, combiner.ask([101.0, 120.0, 90.0])


def arguments(learner, step):
    """What to pass to `ask`. Every fifth round uses what the learner can take."""
    row, name = np.random.default_rng(step).random(3).round(3).tolist(), type(learner).__name__
    if name == "Combiner":
        return {"forecasts": [None, *row[1:]] if step % 5 == 0 else row}
    if step % 5 == 0 and name == "OptimisticFTRL":
        return {"hint": row}
    if step % 5 == 0 and name == "Exp4":
        return {"advice": [[0, 0.5, 0.5], [0.2, 0.2, 0.6]]}
    if step % 5 == 0 and (isinstance(learner, rg.ArmLearner) or name in ("BOA", "MLPoly")):
        return {"available": list(learner.domain.names or range(learner.domain.dim))[1:]}
    return {}


def feedback(learner, ticket):
    row = np.random.default_rng(10_000 + ticket.id).random(3).round(3) * [1, 0.6, 0.9]
    if isinstance(learner, rg.GradientLearner):
        return row.tolist()
    if isinstance(learner, rg.ValueLearner):
        points = np.array(coordinates(ticket.action), float)
        return np.tanh(points @ row[: points.shape[-1]] / 4).tolist()
    return float(row[sum(map(ord, str(ticket.action))) % 3])


def play(name, learner, copies):
    """Give the learner and its stored copies one past. Gives the tickets that are left open."""
    waiting = []
    for step in range(560 if name in LONG else 40):
        changes = {11: ("add", 3), 23: ("retire", 0), 530: ("add", 4), 545: ("retire", 2)}
        if isinstance(learner, rg.Bandit) and step in changes:
            change, arm = changes[step]
            arm = [*NAMES, "africa", "=oceania"][arm] if name == "Bandit" else arm
            arm = (("eu", 1), ("us", 2))[change == "add"] if name == "Bandit of pairs" else arm
            for one in learner, *copies:
                getattr(one, change)(arm)
        given = arguments(learner, step)
        ticket, *_ = (one.ask(**given) for one in (learner, *copies))
        waiting.append(ticket)
        if step in (3, 9, 20, 35):
            continue
        ticket = waiting.pop(-2 if step == 10 else -1)
        for one in learner, *copies:
            one.drop(ticket.id) if step % 17 == 0 else one.tell(
                ticket.id, feedback(learner, ticket)
            )
    return waiting


def what_follows(learner, waiting):
    """Answers to the open tickets, then five more rounds."""
    answers, rounds = [[one.id, feedback(learner, one)] for one in waiting], []
    for answer in answers:
        learner.tell(*answer)
    for step in range(1, 6):
        ticket = learner.ask(**(given := arguments(learner, step)))
        learner.tell(ticket, told := feedback(learner, ticket))
        rounds.append({"ask": given, "id": ticket.id, "action": ticket.action, "feedback": told})
    return {"answers": answers, "next": rounds}


def main(folder, url):
    def save(name, content):
        Path(folder, f"{name}.xz").write_bytes(lzma.compress(content))

    pickles, expected = {}, {}
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "store.db")
        with rg.Store(path) as local, rg.Store(url) as shared:
            for name, learner in learners().items():
                copies = [store.open(name, default=learner) for store in (local, shared)]
                waiting = play(name, learner, copies)
                pickles[name] = pickle.dumps(learner)
                history = [[one.id, one.feedback] for one in copies[0].history.answered()]
                state = {"rounds": learner.rounds, "open": learner.open_tickets}
                state |= {"arms": getattr(learner, "arms", None), "history": history}
                expected[name] = as_json(state | what_follows(learner, waiting))
        save("store.db", path.read_bytes())
    options = "--no-owner", "--inserts", "--rows-per-insert=1000"
    dump = subprocess.check_output(["pg_dump", *options, url])
    save("store.sql", re.sub(rb"(?m)^(--|\\).*\n", b"", dump))
    save("learners.pickle", pickle.dumps(pickles))
    save("combiner.pickle", pickle.dumps(combiner_with_a_favourite()))
    save("expected.json", json.dumps(expected).encode())


if __name__ == "__main__":
    main(*sys.argv[1:])
