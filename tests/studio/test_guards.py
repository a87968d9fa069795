import http.client
import json
from contextlib import closing
from urllib.parse import urlsplit

import psutil
import pytest
from starlette.responses import Response
from starlette.testclient import TestClient

from intentnet.studio.guards import Guard

SOCKET = "/_nicegui_ws/socket.io/?EIO=4&transport=websocket"
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "MDEyMzQ1Njc4OWFiY2RlZg==",
}
DOORS = [
    ("/runs", {}, 200),
    ("/studio.css", {}, 200),
    (SOCKET.replace("=websocket", "=polling"), {}, 200),
    (SOCKET, UPGRADE, 101),
]


def get(studio, path, **headers):
    """Always from the studio's own port, whatever the headers say."""
    with closing(http.client.HTTPConnection(urlsplit(studio.url).netloc)) as connection:
        connection.request("GET", path, headers=headers)
        return connection.getresponse()


@pytest.fixture
def cookie(studio):
    return get(studio, studio.address.removeprefix(studio.url)).headers["set-cookie"].partition(";")[0]


def test_the_token_moves_from_the_address_to_a_cookie_that_scripts_and_other_sites_lack(studio):
    response = get(studio, studio.address.removeprefix(studio.url))
    assert (response.status, response.headers["location"]) == (303, f"{studio.url}/")
    assert {"HttpOnly", "SameSite=strict"} <= set(response.headers["set-cookie"].split("; "))


@pytest.mark.parametrize(("path", "headers", "admitted"), DOORS)
def test_pages_and_sockets_need_the_token_and_the_studios_own_host_and_origin(
    studio, cookie, path, headers, admitted
):
    refused = 403 if headers else 401
    assert get(studio, path, **headers, Cookie=cookie, Origin=studio.url).status == admitted
    assert get(studio, path, **headers).status == refused
    assert get(studio, path, **headers, Cookie=cookie + "é").status == refused
    assert get(studio, path, **headers, Cookie=cookie, Host="studio.invalid").status == 403
    for origin in ("http://studio.invalid", "http://127.0.0.1", "null"):
        assert get(studio, path, **headers, Cookie=cookie, Origin=origin).status == 403


def test_a_wrong_token_gets_no_cookie(studio):
    response = get(studio, "/?token=%E4%B8%AD")
    assert response.status == 401
    assert "set-cookie" not in response.headers


def test_the_address_that_goes_on_a_browsers_command_line_works_once():
    guard = Guard(Response(), 8000, "token", "ticket")
    first, second = (TestClient(guard, "http://127.0.0.1:8000") for _ in range(2))
    assert [each.get("/?token=ticket").status_code for each in (first, second)] == [200, 401]
    assert first.get("/runs").status_code == 200


def test_no_other_page_may_frame_the_studio(studio, cookie):
    assert "frame-ancestors 'none'" in get(studio, "/runs", Cookie=cookie).headers["content-security-policy"]


def test_it_listens_on_loopback_only(studio):
    [server] = [each for each in psutil.Process().children() if "--no-open" in each.cmdline()]
    listening = [each.laddr for each in server.net_connections() if each.status == psutil.CONN_LISTEN]
    assert listening == [("127.0.0.1", urlsplit(studio.url).port)]


def test_a_port_in_use_is_a_clear_error(studio):
    printed = studio.cli("studio", "--no-open", "--port", str(urlsplit(studio.url).port))
    assert "port_unavailable" in json.dumps(printed)
