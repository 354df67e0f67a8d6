import json
import select
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from threading import Barrier

import psutil
import pytest

N_CLIENTS = 32
REQUESTS = [
    {"question": "When does the lease end?", "top_k": 3},
    {"question": "When was the Tamar bridge opened?"},
    {"question": "Who composed Carmen?"},
    *(
        {"question": "When was it built?", "context": f"The mill 🌾 was built in {year}."}
        for year in range(1790, 1795)
    ),
]


def test_thirty_two_clients_get_the_same_answers_as_one(server):
    alone = [{"answers": server.ask(**request)} for request in REQUESTS]
    start = Barrier(N_CLIENTS, timeout=30)

    def client(number):
        order = [(number + step) % len(REQUESTS) for step in range(len(REQUESTS))]
        with closing(server.connect()) as connection:
            start.wait()
            replies = {i: server.post("/ask", REQUESTS[i], connection=connection) for i in order}
        return [replies[index].json for index in sorted(replies)]

    with ThreadPoolExecutor(N_CLIENTS) as pool:
        assert list(pool.map(client, range(N_CLIENTS))) == [alone] * N_CLIENTS


def test_long_contexts_hold_up_no_one_else(server):
    body = json.dumps({"question": "Who?", "context": "The mill was built in 1790. " * 3_000})
    with ExitStack() as stack:
        slow = [stack.enter_context(closing(server.connect())) for _ in range(6)]
        for connection in slow:
            connection.request("POST", "/ask", body, {"Content-Type": "application/json"})
        assert server.get("/health").status == 200
        assert server.ask(**REQUESTS[-1])
        answered, _, _ = select.select([connection.sock for connection in slow], [], [], 0)
        assert not answered
        assert [connection.getresponse().status for connection in slow] == [200] * len(slow)


@pytest.mark.parametrize("context", [None, "The mill was built in 1790. " * 30], ids=bool)
def test_a_batch_stops_when_its_client_leaves(server, context):
    process = psutil.Process(server.process.pid)
    questions = [{"question": "When was the mill built?", "context": context}] * 100

    def work():
        return process.cpu_times().user

    start = work()
    assert server.post("/ask/batch", {"questions": questions}).status == 200
    hundredth, start = work() - start, work()
    with closing(server.connect()) as connection:
        body = json.dumps({"questions": questions * 100})
        connection.request("POST", "/ask/batch", body, {"Content-Type": "application/json"})
        while work() - start < 3 * hundredth:
            time.sleep(0.05)
    while process.cpu_percent(interval=0.5) > 4:
        pass
    assert work() - start < 30 * hundredth


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_stalled_upload_and_a_long_context_do_not_prevent_exit(serve, stop):
    headers = {"Content-Type": "application/json"}
    body = json.dumps({"question": "Who?", "context": "The mill was built in 1790. " * 100_000})
    with serve() as server, closing(server.connect()) as stalled, closing(server.connect()) as long:
        stalled.request("POST", "/ask", b"{", {**headers, "Content-Length": "100"})
        long.request("POST", "/ask", body, headers)
        assert server.get("/health").status == 200
        server.process.send_signal(stop)
        assert server.process.wait(10) in (0, 1, -signal.SIGTERM)


def test_replies_do_not_wait_for_acknowledgements(server):
    def seconds():
        start = time.perf_counter()
        server.get("/health", connection=connection)
        return time.perf_counter() - start

    with closing(server.connect()) as connection:
        times = [seconds() for _ in range(30)]
    # With Nagle's algorithm, every reply after a connection's first few takes 40 ms.
    assert min(times[20:]) < 0.03
