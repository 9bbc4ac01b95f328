"""Writes reference.md from the docstrings."""

import inspect
import re
from pathlib import Path

import regretless as rg

SECTIONS = {
    "learners": "Learners",
    "geometry": "Geometry",
    "experiments": "Experiments",
    "environments": "Environments",
    "tasks": "Forecasts, portfolios and logs",
    "store": "Storage",
    "tables": "Files",
    "errors": "Errors",
}
METHODS = {
    "ArmLearner": "ask",
    "Bandit": "add retire",
    "Combiner": "ask tell",
    "Domain": "project contains linear_minimizer bounding_box",
    "Environment": "delayed",
    "Exp4": "ask",
    "Learner": "ask tell drop",
    "MLPoly": "ask tell",
    "OptimisticFTRL": "ask",
    "Regularizer": "value gradient hessian bregman local_norm dual_norm",
    "Result": "switching_regret trail plot report to_frame",
    "Store": "open names close",
    "StoredLearner": "ask ask_many tell tell_many drop expire add retire current",
}


def signature(function):
    own = inspect.signature(function)
    bare = [p.replace(annotation=p.empty) for p in own.parameters.values() if p.name != "self"]
    return own.replace(parameters=bare, return_annotation=own.empty)


def entry(name, thing):
    made = thing.__init__ if isinstance(thing, type) else thing
    given = inspect.isfunction(made) and not re.search(
        "Result|Comb.*n$|Backtest|Evaluation|Stored", name
    )
    text = inspect.getdoc(thing).split("\nExamples\n")[0].split("\n>>>")[0].strip()
    lines = [f"### {name}", f"```text\n{name}{signature(made) if given else ''}\n\n{text}\n```"]
    members = [
        (f"{m}{signature(getattr(thing, m))}", getattr(thing, m))
        for m in METHODS.get(name, "").split()
    ]
    members += [(m, v) for m, v in vars(thing).items() if isinstance(v, property) and m[0] != "_"]
    listed = [f"- `{m}`: {inspect.getdoc(v).splitlines()[0]}" for m, v in members]
    return "\n\n".join(lines + ["\n".join(listed)] * bool(listed))


def page():
    things = {name: getattr(rg, name) for name in rg.__all__ if name != "environments"}
    things |= {name: getattr(rg.environments, name) for name in rg.environments.__all__}
    parts = ["# Reference", "`make docs` writes this page from the docstrings."]
    for package, title in SECTIONS.items():
        parts.append(f"## {title}")
        parts += [entry(n, t) for n, t in things.items() if t.__module__.split(".")[1] == package]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("reference.md").write_text(page(), encoding="utf-8")
