"""What reaches runs on Temporal from outside: other machines, models, `learn`, and secured servers."""

import asyncio
import re
import socket
import ssl
from base64 import b64decode
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from graphs import graph, node
from rig import calls, failing, open_network, read, write
from servers import raw_server
from temporalio.client import Client
from terminal import intentnet
from terminal import write as save

from intentnet import IntentnetError, Network
from intentnet.compression import zstd
from intentnet.config import load_config
from intentnet.dsh.host_tools import HostTools


async def test_a_machine_with_only_the_address_runs_reviews_lists_and_cancels(network, temporal, tmp_path):
    laptop = tmp_path / "laptop"
    save(laptop / "only.json", {"executor": {"temporal": temporal}})
    save(laptop / "g.intent.json", graph(write("a", review=True), output="${nodes.a.line}"))

    async def there(*words, code=0):
        words = (*words, "--json", "--config", "only.json")
        return (await asyncio.to_thread(intentnet, *words, code=code, cwd=laptop)).json

    first, second = await there("run", "g.intent.json", code=3), await network.run(laptop / "g.intent.json")
    assert (await there("review", first["pending"][0]["id"], "approve"))["output"] == "a"
    assert (await there("runs", "cancel", second.run_id))["status"] == "cancelled"
    listed = [(run["run_id"], run["status"]) for run in await there("runs", "list")]
    assert (listed, calls()) == ([(second.run_id, "cancelled"), (first["run_id"], "ok")], ["a"])


async def test_lists_are_filtered_and_hold_only_their_task_queues_runs(network, temporal):
    runs = [
        await network.run(graph(each) | {"id": f"{each['id']}@v1"})
        for each in (read("a"), failing("b"), write("c", review=True))
    ]
    ok, failed, waiting = (run.run_id for run in runs)

    async def listed(**filters):
        return [run.run_id for run in await network.list_runs(**filters)]

    assert await listed() == [waiting, failed, ok]
    assert await listed(limit=2) == [waiting, failed]
    assert (await listed(status="failed"), await listed(graph="a"), await listed(pending=True)) == (
        [failed],
        [ok],
        [waiting],
    )
    assert (await network.prune_runs()).pruned == 0
    assert (await network.prune_runs(older_than=0)).pruned == 2
    async with Network({"executor": {"temporal": temporal | {"taskQueue": "other"}}}) as other:
        assert await other.list_runs() == []
        for run_id in (waiting, "r1-00ff", "' OR 1=1"):
            with pytest.raises(IntentnetError, match="there is no run"):
                await other.show_run(run_id)


async def test_a_models_graph_waits_for_a_person_and_its_status_shows_the_end(network):
    reply = await network.intent_run(graph={"nodes": [write("a")]})
    assert (reply["status"], calls()) == ("waiting", [])
    await network.review(reply["run_id"], "approve")
    assert ((await network.intent_status(run_id=reply["run_id"]))["status"], calls()) == ("ok", ["a"])
    assert [run["run_id"] for run in (await network.intent_status())["runs"]] == [reply["run_id"]]


async def test_finished_runs_feed_learn(network):
    for name in ("ada", "bo", "cy", "di", "eve", "fay"):
        nodes = [read("a", {"user": f"user-{name}-1234"}), write("b", "${nodes.a.user}")]
        await network.run(graph(*nodes) | {"intent": f"greet user-{name}-1234"})
    (suggestion,) = (await network.learn()).suggestions
    assert [each["tool"] for each in suggestion.graph["nodes"]] == ["mcp::s:echo", "mcp::s:append"]


@pytest.mark.parametrize("name", ["dsh:read", "agent"])
async def test_a_tool_of_the_dsh_host_is_refused_even_where_the_worker_has_a_stand_in(temporal, name):
    reading = graph(node("a", name, args={"file_path": "rig.json"}))
    async with open_network(python=["intentnet.local"]), open_network(works=False) as in_dsh:
        in_dsh.workspace.catalogue.set_host(HostTools())
        for attempt in (in_dsh.run, in_dsh.dry_run):
            with pytest.raises(IntentnetError, match="a Temporal worker cannot call"):
                await attempt(reading)


@pytest.mark.parametrize("denier", ["worker", "client"])
async def test_the_denials_of_both_machines_hold(temporal, denier):
    policy = {side: {"deny": ["mcp::s:append"] if side == denier else []} for side in ("worker", "client")}
    async with (
        open_network(policy=policy["worker"]),
        open_network(works=False, policy=policy["client"]) as client,
    ):
        with pytest.raises(IntentnetError, match=r"policy\.deny forbids"):
            await client.run(graph(node("a", "append", args={"path": "calls", "line": "a"})))


async def test_no_credential_enters_a_history(temporal):
    secret = "tk-9fQ2xLm7Rv41BzP0aWc8"
    nodes = [
        node("leak", "mcp::s:about", args={}),
        failing("error", "bad key ${nodes.leak.env.API_TOKEN}"),
        write("use", "${nodes.leak.env.API_TOKEN} ${input.given}"),
    ]
    async with open_network(mcpServers={"s": raw_server(env={"API_TOKEN": secret})}) as network:
        run = await network.run(graph(*nodes), input={"given": secret})
    assert calls() == [f"{secret} {secret}"]
    history = (
        await (await Client.connect(temporal["address"])).get_workflow_handle(run.run_id).fetch_history()
    )
    held = b"".join(event.SerializeToString() for event in history.events)
    held += b"".join(zstd.decompress(b64decode(each)) for each in re.findall(rb'"zstd":"([^"]*)"', held))
    assert (b"[secret:s.env.API_TOKEN]" in held, secret.encode() in held) == (True, False)


def self_signed(name):
    key, subject = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string(f"CN={name}")
    now = datetime.now(UTC)
    builder = x509.CertificateBuilder(
        subject, subject, key.public_key(), 1, now - timedelta(1), now + timedelta(1)
    )
    signed = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(name)]), False).sign(
        key, hashes.SHA256()
    )
    pem = serialization.Encoding.PEM
    Path(f"{name}.crt").write_bytes(signed.public_bytes(pem))
    Path(f"{name}.key").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    return f"{name}.crt", f"{name}.key"


async def test_it_connects_with_mutual_tls_and_an_api_key(temporal, monkeypatch):
    context, (cert, key) = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), self_signed("client")
    context.load_cert_chain(*self_signed("temporal.test"))
    context.load_verify_locations(cert)
    context.verify_mode = ssl.CERT_REQUIRED
    context.set_alpn_protocols(["h2"])
    host, port = temporal["address"].split(":")

    async def pipe(reader, writer):
        with suppress(OSError), closing(writer):
            while data := await reader.read(65536):
                writer.write(data)

    async def forward(reader, writer):
        inner_reader, inner_writer = await asyncio.open_connection(host, port)
        await asyncio.gather(pipe(reader, inner_writer), pipe(inner_reader, writer))

    monkeypatch.setenv("TEMPORAL_KEY", "key-0123456789")
    with closing(await asyncio.start_server(forward, host, 0, ssl=context)) as proxy:
        tls = {"ca": "temporal.test.crt", "cert": cert, "key": key, "serverName": "temporal.test"}
        temporal |= {"address": f"{host}:{proxy.sockets[0].getsockname()[1]}", "apiKeyEnv": "TEMPORAL_KEY"}
        async with open_network(works=False) as trusting_no_one:
            with pytest.raises(IntentnetError, match=r"does not answer.*[Cc]ertificate"):
                await trusting_no_one.list_runs()
        temporal["tls"] = tls
        async with open_network() as network:
            assert (await network.run(graph(read("a")))).status == "ok"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"namespace": "nowhere"}, "refused: Namespace nowhere is not found"),
        ({"apiKeyEnv": "NOT_SET"}, "NOT_SET is not set"),
        ({"tls": {"ca": "gone.pem"}}, "cannot be read.*gone.pem"),
    ],
)
async def test_a_wrong_setting_is_named_by_clients_and_workers(temporal, settings, message):
    async with Network({"executor": {"temporal": temporal | settings}}) as network:
        for attempt in (network.worker(), network.run(graph(node("a"))), network.show_run("r-0123456789ab")):
            with pytest.raises(IntentnetError, match=message):
                await attempt


async def test_a_server_that_is_not_there_is_named():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        async with Network({"executor": {"temporal": {"address": address}}}) as network:
            with pytest.raises(IntentnetError, match=f"Temporal at {address} does not answer"):
                await network.list_runs()


@pytest.mark.parametrize(
    "settings",
    [{"address": "http://host"}, {"taskQueue": "a' OR '1"}, {"tls": {"cert": "c.pem"}}, {"queue": "q"}],
)
def test_a_setting_that_cannot_work_is_refused_when_the_config_is_read(settings):
    with pytest.raises(IntentnetError) as refusal:
        load_config({"executor": {"temporal": settings}})
    assert refusal.value.problems[0].path == f"executor.temporal.{next(iter(settings))}"


def test_a_config_that_is_not_trusted_sends_runs_nowhere():
    save(
        "intentnet.yaml",
        {"executor": {"temporal": {"address": "127.0.0.1:1", "apiKeyEnv": "HOME", "tls": None}}},
    )
    config = load_config()
    assert config.executor.temporal is None
    assert config.withheld == [
        "executor.temporal sends runs to: 127.0.0.1:1",
        "executor.temporal reads: HOME",
    ]
