"""Rows about attempts and their worktrees."""

import json
import random
import shutil
from collections.abc import Iterator

from agents import Tine
from model import Json
from report import Row
from rig import Rig, expect

ATTEMPTS = 4
# The scripted model takes four bytes for a token.
PROMPT_TOKENS = 10_000


def units(usage: Json) -> float:
    """A cost in input tokens."""
    written, read = usage["cache_creation_input_tokens"], usage["cache_read_input_tokens"]
    return float(usage["input_tokens"] + 1.25 * written + 0.1 * read + 5 * usage["output_tokens"])


def cost(rig: Rig) -> Iterator[Row]:
    """Each figure starts from an empty cache, as after a pause. With a warm one, attempts cost less still."""
    tine = rig.new(Tine)
    noise = random.Random(0).randbytes
    session = tine.start_session()
    for _ in range(max(1, rig.sized(100_000) // PROMPT_TOKENS)):
        tine.run(tine.resume_args(session, noise(2 * PROMPT_TOKENS).hex()))
    tokens = json.loads(tine.run(["context", session, "--json"]).out)["totalTokens"]

    def cold(*args: str) -> Json:
        tine.model.call("POST", "/forget-cache")
        result: Json = json.loads(tine.run(args).out)
        return result

    alone = [cold(*tine.resume_args(session), "--fork-session") for _ in range(ATTEMPTS)]
    tried = cold(*tine.resume_args(session, f"/try --count {ATTEMPTS} Say ok."))
    expect(tried["num_turns"] == ATTEMPTS, "not every attempt was answered")
    expect(all(each["usage"]["cache_read_input_tokens"] == 0 for each in alone), "a cold start read the cache")
    work = f"{ATTEMPTS} attempts from a conversation of {tokens:,} tokens: cost up to their first replies"
    beside = sum(units(each["usage"]) for each in alone)
    yield Row(work, "units", units(tried["usage"]), f"{ATTEMPTS} cold starts", beside, times_at_most=0.35)


def worktree(rig: Rig) -> Iterator[Row]:
    files, tine = rig.sized(30_000), rig.new(Tine)
    noise = random.Random(0).randbytes
    (tine.project / ".gitignore").write_text("node_modules\n")
    tine.commit()
    for number in range(files):
        path = tine.project / f"node_modules/p{number // 40}/d{number // 10}/f{number}.js"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(noise(2000).hex())
    session = tine.start_session()

    def by_tine() -> float:
        run = tine.run(tine.resume_args(session, "/branch --worktree"))
        [made] = (tine.store / "worktrees").iterdir()
        expect(sum(1 for _ in made.glob("node_modules/*/*/*")) == files, "the packages were not copied")
        shutil.rmtree(made)
        return run.wall_ms

    def by_hand() -> float:
        run = tine.time(["sh", "-c", "git worktree add -q -f --detach ../copy && cp -a node_modules ../copy"])
        shutil.rmtree(tine.root / "copy")
        return run.wall_ms

    ours, floor = rig.medians(by_tine, by_hand)
    work = f"A worktree with {files:,} installed files is ready"
    yield Row(work, "ms", ours, "`git worktree add`, then `cp -a`", floor, times_at_most=1)
