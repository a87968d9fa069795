"""What is left of a config that was found in the working folder and is not trusted."""

import os
from pathlib import Path

from msgspec.structs import replace

from intentnet.config.sensitive import find_credentials
from intentnet.config.servers import absolute, expand_server
from intentnet.config.settings import Llm, ObservabilitySettings, Policy, Settings, Storage, Tls
from intentnet.problems import printable

JOURNAL_FILE = "journal.db"


def withhold(settings: Settings, folder: Path) -> tuple[Settings, list[str]]:
    """The settings that need no trust, and a line for each of the others."""
    lines = _describe_powers(settings)

    def inside(key: str, path: str | None, file: str = "") -> str | None:
        if path is None or Path(os.path.realpath(absolute(path, folder) / file)).is_relative_to(folder):
            return path
        lines.append(f"{key} is outside the folder: {path}")
        return None

    log_path = settings.observability.log_path
    default_log_path = ObservabilitySettings().log_path
    csp, templates = settings.csp, settings.templates
    kept = replace(
        settings,
        mcp_servers={},
        python=[],
        executor=replace(settings.executor, temporal=None),
        policy=Policy(),
        llm=Llm(model=settings.llm.model),
        sources=[path for path in source_list(settings) if inside("sources", path)],
        catalogs=[path for path in settings.catalogs if inside("catalogs", path)],
        observability=replace(
            settings.observability, log_path=inside("observability.logPath", log_path) or default_log_path
        ),
        journal=Storage(inside("journal.path", settings.journal.path, JOURNAL_FILE)),
        templates=replace(templates, templates_dir=inside("templates.templatesDir", templates.templates_dir)),
        csp=replace(csp, persistence=Storage(inside("csp.persistence.path", csp.persistence.path))),
        graphgpt=replace(
            settings.graphgpt, command=None, root=inside("graphgpt.root", settings.graphgpt.root)
        ),
    )
    return kept, [printable(line) for line in lines]


def source_list(settings: Settings) -> list[str]:
    return [settings.sources] if isinstance(settings.sources, str) else settings.sources


def _describe_powers(settings: Settings) -> list[str]:
    lines = []
    servers = [expand_server(name, server, Path(), {}) for name, server in settings.mcp_servers.items()]
    scrub = find_credentials(servers, settings, {}).scrub
    for (name, server), expanded in zip(settings.mcp_servers.items(), servers, strict=True):
        if server.url:
            line = f"mcpServers.{name} connects to: {scrub(server.url)}"
        else:
            # `env` is shown because a variable such as NODE_OPTIONS can run code.
            words = [*(f"{key}={value}" for key, value in server.env.items()), server.command, *server.args]
            line = f"mcpServers.{name} runs: {scrub(' '.join(map(str, words)))}"
        if server.cwd:
            line += f" (in {server.cwd})"
        if expanded.unset_variables:
            line += f" (reads {', '.join(expanded.unset_variables)})"
        lines.append(line)
    command = settings.graphgpt.command
    powers = {
        "python imports": ", ".join(settings.python),
        "policy.allow lets any graph call": ", ".join(settings.policy.allow),
        "policy.deny forbids": ", ".join(settings.policy.deny),
        "llm.baseUrl connects to": scrub(settings.llm.base_url or ""),
        "llm.apiKeyEnv reads": settings.llm.api_key_env,
        "graphgpt.root lets models and graphs run the code in": settings.graphgpt.root,
        "graphgpt.command runs": " ".join(command) if isinstance(command, list) else command,
    }
    if temporal := settings.executor.temporal:
        tls = temporal.tls if isinstance(temporal.tls, Tls) else Tls()
        powers |= {
            "executor.temporal sends runs to": temporal.address,
            "executor.temporal reads": ", ".join(filter(None, [temporal.api_key_env, tls.cert, tls.key])),
            "executor.temporal stores values in": scrub(temporal.storage or ""),
        }
    return lines + [f"{power}: {value}" for power, value in powers.items() if value]
