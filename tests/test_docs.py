"""Runs every example in the README and the docs, in order, beside the generated tables."""

import re
import runpy
import shlex
import shutil
import sys
import types
from pathlib import Path

import matplotlib
import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_s_links_and_examples(page, tmp_path, monkeypatch, command):
    text = page.read_text(encoding="utf-8")
    for target in re.findall(r"\]\(([^)#:]+)[)#]", text):
        assert (page.parent / target).exists()
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    runpy.run_path(ROOT / "examples/make_tables.py")["main"](tmp_path)
    shutil.copy(ROOT / "examples/experiment.toml", tmp_path)
    script = types.ModuleType("example")
    monkeypatch.setitem(sys.modules, "example", script)
    for language, code in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            exec(compile(code, page.name, "exec"), vars(script))
        elif language == "toml":
            Path("example.toml").write_text(code)
            command("simulate", "example.toml")
        for line in code.splitlines() if language == "sh" else ():
            if line.startswith("regretless "):
                words = shlex.split(line, comments=True)[1:]
                printed = command(*words[: words.index(">")] if ">" in words else words)
                if ">" in words:
                    Path(words[-1]).write_text(printed)


def test_every_claim_of_the_decks_holds(tmp_path):
    assert runpy.run_path(ROOT / "examples/claims.py")["main"](tmp_path)
