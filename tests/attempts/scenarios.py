"""Prints what the frontends' stories of attempts do in a project: scenarios.py small|express|click FOLDER.

In each scenario the approach `quick` fails the check, and `plain` and `strict` pass it. The check passes only on an
attempt's own code. `plain` is kept, so `file` ends up holding `kept`; `other` is what `strict` wrote in its place.
"""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Task:
    prompt: str
    check: str
    file: str
    # Each approach puts its line before this text.
    anchor: str
    lines: dict[str, str]
    test_file: str
    test: str


TASKS = {
    "small": Task(
        prompt="Add a farewell",
        check="sh farewell.test",
        file="words.sh",
        anchor="greet()",
        lines={
            "quick": "part() { echo hi; }",
            "plain": "part() { echo bye; }",
            "strict": "part() { printf 'bye\\n'; }",
        },
        test_file="farewell.test",
        test='. ./words.sh && . ./node_modules/expected.sh && [ "$(part)" = "$expected" ]\n',
    ),
    "express": Task(
        prompt="Add res.noContent()",
        check="npm test",
        file="lib/response.js",
        anchor="res.links = ",
        lines={
            "quick": "res.noContent = function () { this.end() };",
            "plain": "res.noContent = function () { this.sendStatus(204) };",
            "strict": "res.noContent = function () { this.status(204).end() };",
        },
        test_file="test/res.noContent.js",
        test="""var request = require('supertest')
var app = require('..')().use(function (req, res) { res.noContent() })
it('res.noContent() answers 204', function (done) { request(app).get('/').expect(204, done) })
""",
    ),
    "click": Task(
        prompt="Add click.utils.shout()",
        check=".venv/bin/pytest -q",
        file="src/click/utils.py",
        anchor="def make_str(",
        lines={
            "quick": "def shout(text): return text",
            "plain": "def shout(text): return text.upper()",
            "strict": "def shout(text): return str(text).upper()",
        },
        test_file="tests/test_shout.py",
        test="from click.utils import shout\n\n\ndef test_shout():\n    assert shout('hi') == 'HI'\n",
    ),
}


def make_small(folder: Path) -> None:
    (folder / "node_modules").mkdir(parents=True)
    (folder / "node_modules/expected.sh").write_text("expected=bye\n")
    (folder / ".gitignore").write_text("node_modules\n")
    (folder / "words.sh").write_text("greet() { echo hello; }\n")
    for command in ("init", "add .", "-c user.name=A -c user.email=a@example.com commit -m Start"):
        subprocess.run(["git", *command.split()], cwd=folder, check=True, capture_output=True)


def steps(task: Task, approach: str) -> list[dict[str, object]]:
    edit = {"file_path": task.file, "old_string": task.anchor, "new_string": f"{task.lines[approach]}\n{task.anchor}"}
    write = {"file_path": task.test_file, "content": task.test}
    within = f"approach: {approach}"
    calls = [{"name": "Edit", "input": edit}, {"name": "Write", "input": write}]
    return [{"within": within, "calls": calls}, {"within": within, "say": f"Added it the {approach} way."}]


def main() -> None:
    name, folder = sys.argv[1:]
    task = TASKS[name]
    if name == "small":
        make_small(Path(folder))
    approaches = " ".join(f"--approach {approach}" for approach in task.lines)
    scenario = {
        "folder": folder,
        "command": f'/try {approaches} --check "{task.check}" {task.prompt}',
        "steps": [step for approach in task.lines for step in steps(task, approach)],
        "file": task.file,
        "kept": task.lines["plain"],
        "other": task.lines["strict"],
    }
    print(json.dumps(scenario))


if __name__ == "__main__":
    main()
