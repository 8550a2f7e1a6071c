import asyncio
import os
from pathlib import Path

from mcp import Client, StdioServerParameters

from heimdall.memory import records
from heimdall.memory.recalled import strip_recalled
from support.commands import script
from support.garbage import mark_as_repository
from support.memory import memory, memory_in_process, sql


def test_the_sdks_client_can_store_recall_and_read_the_graph():
    server = StdioServerParameters(
        command=script("heimdall-memory"), args=["mcp"], env=dict(os.environ), cwd=os.getcwd()
    )

    async def converse():
        async with Client(server) as client:

            async def call(tool, fails=False, **arguments):
                result = await client.call_tool(tool, arguments)
                assert result.is_error == fails, result
                return result.content[0].text

            tools = {tool.name: tool.annotations.read_only_hint for tool in (await client.list_tools()).tools}
            assert tools == {"recall": True, "add_insight": False, "query_graph": True, "context": True}
            assert "No insights" in await call("recall", query="anything")
            assert os.listdir() == []
            assert "Id: 1" in await call("add_insight", category="sre", text="Billing API uses Redis.", impact_score=4)
            assert "near-duplicate" in await call("add_insight", category="sre", text="Billing API uses Redis!")
            assert "no insight 9" in await call("add_insight", fails=True, category="sre", text="x", supersedes=9)
            for tool, arguments in (
                ("recall", {"query": "billing"}),
                ("query_graph", {"entity": "billing"}),
                ("context", {}),
            ):
                answer = await call(tool, **arguments)
                assert "Redis" in answer and strip_recalled(answer) == ""

    asyncio.run(converse())
    assert sql("SELECT impact_score FROM insights ORDER BY insight_id") == [(4.0,), (1.0,)]


def test_no_answer_is_too_long_for_a_host(db):
    filler = "Nothing of note happened. " * 2500
    for number in range(10):
        records.add_insight(db, "s", "sre", f"{filler}Ferry {number} leaves at dawn. {filler}")
    for number in range(40):
        memory_in_process("relate", "Hub", "uses", f"{number} {'spoke ' * 70}")
    server = StdioServerParameters(
        command=script("heimdall-memory"), args=["mcp"], env=dict(os.environ), cwd=os.getcwd()
    )

    async def converse():
        async with Client(server) as client:
            for tool, arguments, wanted in (
                ("recall", {"query": "ferry", "limit": 100}, "leaves at dawn"),
                ("query_graph", {"entity": "Hub"}, "More matched"),
                ("query_graph", {"entity": "x" * 9000}, ""),
                ("context", {"topic": "ferry"}, "Nothing"),
                ("add_insight", {"category": "sre", "text": filler}, "captured"),
            ):
                answer = (await client.call_tool(tool, arguments)).content[0].text
                assert wanted in answer and len(answer) <= 8000

    asyncio.run(converse())


def test_the_server_exits_when_its_client_does():
    assert memory("mcp", stdin="").stdout == ""


def test_the_brief_is_the_one_that_the_command_prints(db):
    mark_as_repository(Path.cwd())
    records.add_insight(db, "s", "sre", "Retries are set in src/retry_policy.py")
    memory("set-preference", "--global", "units", "metric")
    server = StdioServerParameters(
        command=script("heimdall-memory"), args=["mcp"], env=dict(os.environ), cwd=os.getcwd()
    )

    async def converse():
        async with Client(server) as client:
            return (await client.call_tool("context", {})).content[0].text

    answer = asyncio.run(converse())
    assert "units: metric" in answer and "file gone" in answer
    assert answer == memory("context").stdout.strip()
