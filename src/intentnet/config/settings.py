"""The config file as it is written, with its defaults."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

Count = Annotated[int, Meta(ge=1)]
Text = Annotated[str, Meta(min_length=1)]


class Section(Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    pass


class Planner(Section, frozen=True):
    enabled: bool = False
    strategy: Literal["rule", "llm", "hybrid"] = "hybrid"
    fallback_to_llm: bool = field(default=True, name="fallbackToLLM")


class Tls(Section, frozen=True):
    ca: Text | None = None
    cert: Text | None = None
    key: Text | None = None
    server_name: Text | None = None


class Temporal(Section, frozen=True):
    address: Text = "127.0.0.1:7233"
    namespace: Text = "default"
    task_queue: Text = "intentnet"
    tls: Tls | bool | None = None
    api_key_env: Text | None = None
    storage: Text | None = None
    # The server gives a workflow task two minutes at most.
    worker_timeout: Annotated[float, Meta(ge=1, le=120)] = 20


class Executor(Section, frozen=True):
    max_parallel: Count = 4
    max_loops: Count = 3
    temporal: Temporal | None = None


class ObservabilitySettings(Section, frozen=True):
    enabled: bool = True
    log_path: Text = "./.intent-traces"


class Storage(Section, frozen=True):
    path: Text | None = None


class Switch(Section, frozen=True):
    enabled: bool = False


class Serve(Section, frozen=True):
    graph_tools: bool = True


class ServerSettings(Section, frozen=True):
    type: Literal["stdio", "http", "streamable-http", "streamableHttp", "sse"] | None = None
    command: Text | None = None
    args: list[str] = []
    env: dict[str, str] = {}
    cwd: Text | None = None
    url: Text | None = None
    headers: dict[str, str] = {}
    startup_timeout: Annotated[float, Meta(gt=0)] = 60


class Cdp(Section, frozen=True):
    bindings: dict[str, str] = {}


class Policy(Section, frozen=True):
    allow: list[str] = []
    deny: list[str] = []


class Llm(Section, frozen=True):
    base_url: Text | None = None
    model: Text | None = None
    api_key_env: Text | None = None


class Templates(Section, frozen=True):
    workflow_tool_name: Text = "workflow"
    templates_dir: Text | None = None


class Csp(Section, frozen=True):
    capture: Switch = Switch()
    persistence: Storage = Storage()


class GraphGpt(Section, frozen=True):
    timeout_ms: Count = 120_000
    max_output_chars: Count = 50_000
    root: Text | None = None
    command: str | list[str] | None = None


class Settings(Section, frozen=True):
    sources: list[str] | str = "./intents"
    planner: Planner = Planner()
    executor: Executor = Executor()
    observability: ObservabilitySettings = ObservabilitySettings()
    journal: Storage = Storage()
    learning: Switch = Switch()
    serve: Serve = Serve()
    mcp_servers: dict[str, ServerSettings] = {}
    python: list[str] = []
    catalogs: list[str] = []
    aliases: dict[str, str] = {}
    cdp: Cdp = field(default_factory=Cdp)
    policy: Policy = field(default_factory=Policy)
    llm: Llm = Llm()
    templates: Templates = Templates()
    csp: Csp = Csp()
    graphgpt: GraphGpt = GraphGpt()
