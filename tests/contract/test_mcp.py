"""The reference MCP client against each way of serving the tools, in its newest protocol and its older one."""

import asyncio
import json
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

import events
import loopback
from journeys import TITLE, post_articles
from served import BINARY
from stack import Stack

WATCH_TOOLS = {"create_watch", "list_watches", "get_watch", "delete_watch", "watch_events"}
VERSIONS = {"auto": "2026-07-28", "legacy": "2025-11-25"}
pytestmark = pytest.mark.parametrize("mode", VERSIONS)


@asynccontextmanager
async def over_http(url, headers):
    http = httpx2.AsyncClient(headers=headers, trust_env=False)
    async with http, streamable_http_client(f"{url}/mcp", http_client=http) as streams:
        yield streams


def over_stdio(folder):
    # The client passes on only a few variables, and WATCHBELL_URL is not one.
    return StdioServerParameters(command=str(BINARY), args=["mcp", "--data", str(folder)])


async def call(client, tool, is_error=False, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error == is_error, result
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def keep_a_watch(server, mode, run_watch=lambda: None):
    """For an account that may have one watch, and an index that has a story."""
    async with asyncio.timeout(30), Client(server, mode=mode) as client:
        assert client.protocol_version == VERSIONS[mode]
        assert WATCH_TOOLS <= {tool.name for tool in (await client.list_tools()).tools}
        watch = (await call(client, "create_watch", q="strike", interval_minutes=15))["id"]
        assert (await call(client, "create_watch", is_error=True, interval_minutes=15))["code"] == "watch_limit"
        run_watch()
        while not (found := (await call(client, "watch_events", id=watch))["events"]):
            await asyncio.sleep(0.02)
        assert [(event["kind"], event["story"]["title"]) for event in found] == [("new_story", TITLE)]
        await call(client, "delete_watch", id=watch)
        assert (await call(client, "get_watch", is_error=True, id=watch))["code"] == "not_found"


@pytest.mark.parametrize("way", ["x-api-key", "bearer", "stdio"])
def test_a_watch_on_one_machine(api, tmp_path, way, mode):
    [account] = api.call("GET", "/admin/accounts")["accounts"]
    api.call("PATCH", f"/admin/accounts/{account['id']}", {"watch_limit": 1})
    api.index(TITLE, range(2))
    key = api.headers["x-api-key"]
    headers = {"Authorization": f"Bearer {key}"} if way == "bearer" else {"x-api-key": key}
    asyncio.run(keep_a_watch(over_stdio(tmp_path / "data") if way == "stdio" else over_http(api.url, headers), mode))


def test_a_watch_behind_the_gateway(mode):
    with Stack(Gdelt="off") as stack, loopback.serve(stack.gateway) as gateway:
        stack.sign_up(watch_limit=1)
        post_articles(stack, range(2))
        server = over_http(f"{gateway.origin}/api", {"Host": events.HOST, "x-api-key": stack.key["key"]})
        asyncio.run(keep_a_watch(server, mode, lambda: stack.work("Runner")))


def test_without_a_server_the_tools_are_listed_and_unsupported(tmp_path, mode):
    async def ask():
        async with asyncio.timeout(30), Client(over_stdio(tmp_path), mode=mode) as client:
            tools = {tool.name for tool in (await client.list_tools()).tools}
            assert WATCH_TOOLS <= tools
            assert {(await call(client, tool, is_error=True))["code"] for tool in tools} == {"unsupported"}

    asyncio.run(ask())
