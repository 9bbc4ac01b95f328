"""Times the store on SQLite, fully synced, beside Optuna: new and after a million decisions."""

import tempfile
import time
from pathlib import Path

import regretless as rg


def rate(step, times, each=1):
    step()
    began = time.perf_counter()
    for _ in range(times):
        step()
    return f"{times * each / (time.perf_counter() - began):,.0f}"


def optuna_rate(path):
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(
        storage=f"sqlite:///{path}", sampler=optuna.samplers.RandomSampler()
    )

    def step():
        trial = study.ask()
        study.tell(trial, trial.suggest_categorical("arm", list(range(10))))

    return rate(step, 100)


def report(options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "learners.db")
        stored = rg.Store(path).open("routes", default=rg.Bandit(10, seed=0))

        def single():
            stored.tell(ticket := stored.ask(), ticket.action + ticket.id % 5)

        def batch():
            stored.tell_many([(t, float(t.action + t.id % 5)) for t in stored.ask_many(1000)])

        print("| Decisions a second | One at a time | In batches of 1,000 |\n|---|--:|--:|")
        print(f"| Optuna | {optuna_rate(Path(folder, 'optuna.db'))} | |")
        print(f"| A new store | {rate(single, 1000)} | {rate(batch, 20, 1000)} |", flush=True)
        rate(batch, 980)
        print(f"| After a million | {rate(single, 1000)} | {rate(batch, 20, 1000)} |")
        began = time.perf_counter()
        rounds = rg.Store(path).open("routes").rounds
        print(
            f"\nOpening it, with {rounds:,} decisions, takes {time.perf_counter() - began:.3f} s."
        )
