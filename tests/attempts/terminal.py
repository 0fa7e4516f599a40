"""Goes through the scenario in $TINE_SCENARIO in the terminal chat, under tmux, and prints the screen."""

import json
import os
import subprocess
import time
import urllib.request
from pathlib import Path

TIMEOUT_SECONDS = 600
SOCKET = Path.home() / "tmux"


def tmux(*arguments: str) -> str:
    return subprocess.run(["tmux", "-S", SOCKET, *arguments], check=True, capture_output=True, text=True).stdout


def screen() -> str:
    return tmux("capture-pane", "-p", "-J", "-S", "-")


def wait_for(text: str) -> None:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while text not in screen():
        if time.monotonic() > deadline:
            raise TimeoutError(f"the chat never showed {text!r}")
        time.sleep(0.2)


def enter(line: str) -> None:
    tmux("send-keys", "-l", line)
    wait_for(line[-20:])
    tmux("send-keys", "Enter")


def main() -> None:
    scenario = json.loads(Path(os.environ["TINE_SCENARIO"]).read_text())
    folder = Path(scenario["folder"])
    pipe = subprocess.PIPE
    with subprocess.Popen([os.environ["TINE_SCRIPTED_MODEL"]], stdin=pipe, stdout=pipe, text=True) as model:
        assert model.stdout
        url = model.stdout.readline().strip()
        urllib.request.urlopen(f"{url}/script", json.dumps(scenario["steps"]).encode()).close()
        os.environ.update(ANTHROPIC_BASE_URL=url, ANTHROPIC_API_KEY="test-key")
        tine = [os.environ["TINE_BIN"], "--permission-mode", "acceptEdits"]
        tmux("new-session", "-d", "-x", "120", "-y", "40", "-c", str(folder), *tine)
        try:
            wait_for("/help")
            enter(scenario["command"])
            wait_for("applies one and discards")
            for result in ("quick-1 · check failed", "plain-2 · check passed", "strict-3 · check passed"):
                wait_for(result)
            enter("/compare 2 3")
            wait_for(scenario["other"])
            enter("/keep --yes 2")
            wait_for("Discarded the worktrees")
        finally:
            print(screen().rstrip())
            tmux("kill-server")
    assert scenario["kept"] in (folder / scenario["file"]).read_text()
    worktrees = subprocess.run(["git", "worktree", "list"], cwd=folder, check=True, capture_output=True).stdout
    assert len(worktrees.splitlines()) == 1


if __name__ == "__main__":
    main()
