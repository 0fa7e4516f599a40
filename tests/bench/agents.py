"""Tine and its peers: how each is configured and started. Update checks and analytics are off."""

import json
import os
import shutil
import time
import uuid
from pathlib import Path

from agent import PROMPT, Agent, Resumable
from model import KEY, Json

WINDOW_TOKENS = 200_000


def tool(pattern: str) -> Path:
    return next(Path(os.environ["TINE_TOOLS"]).glob(pattern))


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def copy_log(log: Path, old: str, new: str, age_seconds: int) -> None:
    path = log.with_name(log.name.replace(old, new))
    path.write_bytes(log.read_bytes().replace(old.encode(), new.encode()))
    os.utime(path, (time.time() - age_seconds,) * 2)


class Tine(Resumable):
    name = "Tine"

    def configure(self) -> list[str]:
        self.store = self.home / "tine"
        settings = {"autoCompactWindow": WINDOW_TOKENS, "permissions": {"defaultMode": "bypassPermissions"}}
        write(self.store / "settings.json", json.dumps(settings))
        self.env |= {"TINE_HOME": str(self.store), "ANTHROPIC_BASE_URL": self.model.url, "ANTHROPIC_API_KEY": KEY}
        return [os.environ["TINE_BIN"]]

    def args(self, prompt: str = PROMPT) -> list[str]:
        return ["-p", prompt, "--output-format", "json"]

    def resume_args(self, session: str | None, prompt: str = PROMPT) -> list[str]:
        return self.args(prompt) + (["--resume", session] if session else ["--continue"])

    def start_session(self, prompt: str = PROMPT) -> str:
        return str(json.loads(self.run(self.args(prompt)).out)["session_id"])

    def log(self, session: str) -> Path:
        # A log is named after the first four groups of its sessions' ids.
        return next(self.store.rglob(f"{session.rpartition('-')[0]}.jsonl"))

    def clone(self, session: str, count: int) -> None:
        log = self.log(session)
        for number in range(count):
            copy_log(log, log.stem, str(uuid.uuid4()).rpartition("-")[0], 60 + number)


class Codex(Resumable):
    """The native binary, without its Node launcher and without its sandbox, which is its fastest form."""

    name = "Codex"

    def configure(self) -> list[str]:
        write(
            self.home / ".codex/config.toml",
            f"""model_provider = "scripted"
            model_context_window = {WINDOW_TOKENS}
            sandbox_mode = "danger-full-access"
            approval_policy = "never"
            check_for_update_on_startup = false
            analytics.enabled = false
            features.plugins = false
            [model_providers.scripted]
            name = "scripted"
            base_url = "{self.model.url}/v1"
            env_key = "SCRIPTED_KEY"
            wire_api = "responses"
            """,
        )
        self.env["SCRIPTED_KEY"] = KEY
        return [str(tool("peers/node_modules/@openai/codex-linux-*/vendor/*/bin/codex"))]

    def args(self, prompt: str = PROMPT) -> list[str]:
        return ["exec", "--json", prompt]

    def resume_args(self, session: str | None, prompt: str = PROMPT) -> list[str]:
        return ["exec", "--json", "resume", session or "--last", prompt]

    def shell_call(self, command: str) -> Json:
        # Its default model reaches the shell only through a tool that runs JavaScript.
        program = f"text((await tools.exec_command({json.dumps({'cmd': command})})).output)"
        return {"name": "exec", "arguments": program, "custom": True}

    def start_session(self, prompt: str = PROMPT) -> str:
        return self.thread(self.args(prompt))

    def fork(self, session: str) -> str:
        return self.thread(["exec", "--json", "fork", session, PROMPT])

    def thread(self, args: list[str]) -> str:
        return str(json.loads(self.run(args).out.splitlines()[0])["thread_id"])

    def log(self, session: str) -> Path:
        return next(self.home.glob(f".codex/sessions/**/*{session}.jsonl"))

    def clone(self, session: str, count: int) -> None:
        log = self.log(session)
        for number in range(count):
            copy_log(log, session, session[:24] + uuid.uuid4().hex[:12], 60 + number)
        for index in self.home.glob(".codex/state_*.sqlite*"):
            index.unlink()  # The next start rebuilds it from the logs.


class Claude(Agent):
    name = "Claude Code"

    def configure(self) -> list[str]:
        self.env |= {"ANTHROPIC_BASE_URL": self.model.url, "ANTHROPIC_API_KEY": KEY}
        self.env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
        return [str(tool("peers/node_modules/@anthropic-ai/claude-code-linux-*/claude"))]

    def args(self, prompt: str = PROMPT) -> list[str]:
        return ["-p", prompt, "--output-format", "json"]


class Opencode(Agent):
    name = "opencode"

    def configure(self) -> list[str]:
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url}/v1", "apiKey": KEY},
            "models": {"scripted": {"limit": {"context": WINDOW_TOKENS, "output": 8_000}}},
        }
        config = {"model": "scripted/scripted", "provider": {"scripted": provider}, "autoupdate": False}
        folder = self.home / ".config/opencode"
        write(folder / "opencode.json", json.dumps(config))
        (folder / "node_modules").symlink_to(tool("opencode-config/node_modules"))
        for name in ("package.json", "package-lock.json"):
            shutil.copy(tool(f"opencode-config/{name}"), folder)
        self.env |= {f"OPENCODE_DISABLE_{part}": "1" for part in ("MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")}
        self.env["npm_config_offline"] = "true"
        return [str(tool("peers/node_modules/opencode-linux-*64/bin/opencode"))]

    def args(self, prompt: str = PROMPT) -> list[str]:
        return ["run", prompt, "--format", "json"]

    def shell_call(self, command: str) -> Json:
        return {"name": "bash", "input": {"command": command, "description": "Run a command"}}


class Pi(Agent):
    name = "pi"

    def configure(self) -> list[str]:
        providers = {"providers": {"anthropic": {"baseUrl": self.model.url}}}
        write(self.home / ".pi/agent/models.json", json.dumps(providers))
        self.env |= {"PI_OFFLINE": "1", "ANTHROPIC_API_KEY": KEY}
        program = tool("peers/node_modules/@earendil-works/pi-coding-agent/dist/bundle/cli.js")
        return [str(tool("node/bin/node")), str(program)]

    def args(self, prompt: str = PROMPT) -> list[str]:
        return ["--print", prompt]

    def shell_call(self, command: str) -> Json:
        return {"name": "bash", "input": {"command": command}}
