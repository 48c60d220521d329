"""What users do, through the built functions. Between them they must use all that the roles allow."""

import functools
import hashlib
import hmac
import io
import json
import struct
import time
import zipfile

import stripe

from stack import Stack, client

JOURNEYS = []
REPO = "/api.github.com/repos/o/r"
GDELT = "data.gdeltproject.org/gdeltv2"
TITLE = "Port strike halts Rotterdam"


def journey(**parameters):
    """Runs it once on a stack of its own, and keeps the permissions that each function used."""

    def register(steps):
        @functools.cache
        def run():
            with Stack(**parameters) as stack:
                steps(stack, stack.peer)
                return {name: recorder.used for name, recorder in stack.recorders.items()}

        run.__name__ = steps.__name__
        JOURNEYS.append(run)
        return run

    return register


def create_monitor(stack, **more):
    stack.peer.documents[REPO] = b'{"id": 1, "stargazers_count": 1}'
    target = {"platform": "github", "endpoint": "repo", "params": {"owner": "o", "repo": "r"}}
    return stack.call("POST", "/v1/monitors", {"target": target, "interval": "1h", **more})


def change(stack, monitor):
    stack.peer.documents[REPO] = b'{"id": 1, "stargazers_count": 2}'
    assert stack.call("POST", f"/v1/monitors/{monitor['id']}/run")["status"] == "changed"


def post_articles(stack, outlets):
    lines = [json.dumps({"url": f"https://outlet{n}.com/story", "title": TITLE}) for n in outlets]
    assert stack.call("POST", "/admin/articles", "\n".join(lines))["added"] == len(lines)


def publish_on_gdelt(peer, outlets):
    slot = time.strftime("%Y%m%d%H%M%S", time.gmtime(time.time() // 900 * 900))
    rows = [
        [f"{slot}-{n}", slot, "1", f"outlet{n}.com", f"https://outlet{n}.com/story", *[""] * 21]
        + [f"<PAGE_TITLE>{TITLE}</PAGE_TITLE>"]
        for n in outlets
    ]
    packed, file = io.BytesIO(), f"{GDELT}/{slot}.gkg.csv.zip"
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(f"{slot}.gkg.csv", "".join("\t".join(row) + "\n" for row in rows))
    line = f"{packed.tell()} {hashlib.md5(packed.getvalue()).hexdigest()} http://{file}\n".encode()
    peer.documents |= {f"/{file}": packed.getvalue(), f"/{GDELT}/lastupdate.txt": line}
    peer.documents[f"/{GDELT}/masterfilelist.txt"] = line


def make_overdue(owner, seconds):
    """Leaves a monitor or watch as an outage would: due in the past, with no message."""
    key = {"pk": {"S": owner}, "sk": {"S": "state"}}
    item = client("dynamodb").get_item(TableName="Table", Key=key)["Item"]
    item["due"]["S"] = f"{int((time.time() - seconds) * 1000)} {item['due']['S'].split()[1]}"
    client("dynamodb").put_item(TableName="Table", Item=item)
    client("sqs").purge_queue(QueueUrl="RunsQueue")


def deliver_through_a_retry(stack, shortest_wait, longest_wait):
    stack.peer.status = 503
    assert stack.work("Deliverer") == []
    [wait] = stack.recorders["Deliverer"].delays
    # The wait counts from the attempt, and moto is slow to record that.
    assert shortest_wait - 10 <= wait <= longest_wait
    stack.peer.status = 200
    assert stack.work("Deliverer") == []
    [(_, refused), (headers, body)] = stack.peer.webhooks.queue
    assert refused == body
    attempts = [(line["to"], line["attempt"], line["ok"]) for line in stack["Deliverer"].lines(message="attempt")]
    assert sorted(attempts) == [("bus", 1, True), ("webhook", 1, False), ("webhook", 2, True)]
    assert stack.receive("DeliveriesQueue") == []
    return headers, body


def segments():
    return {entry["Key"] for entry in client("s3").list_objects_v2(Bucket="segments").get("Contents", [])}


@journey()
def a_monitor_reaches_its_webhook_and_the_bus_through_a_retry(stack, peer):
    stack.sign_up(credits=5)
    monitor = create_monitor(stack, webhook={"url": peer.origin})
    assert stack.work("Runner") == []
    peer.documents[REPO] = b'{"id": 1, "stargazers_count": 2}'
    make_overdue(monitor["id"], 10)
    stack.tick("Scheduler")
    assert stack.work("Runner") == []
    assert [line["status"] for line in stack["Runner"].lines(message="run")] == ["baseline", "changed"]

    headers, body = deliver_through_a_retry(stack, 48, 72)
    assert stripe.WebhookSignature.verify_header(
        body.decode(), headers["Onekey-Signature"], monitor["webhook"]["secret"]
    )
    [event] = stack.bus_events()
    assert (event["detail-type"], event["detail"]) == ("monitor.changed", json.loads(body))
    assert stack.call("GET", "/account")["credits_remaining"] == 3
    export = stack.request("GET", f"/v1/monitors/{monitor['id']}/export?kind=changes", stack.headers)
    assert export["body"].endswith(",1,2,1,100\r\n")


@journey()
def a_story_on_gdelt_reaches_a_watchs_webhook_and_the_bus_through_a_retry(stack, peer):
    stack.sign_up(credits=20)
    watch = stack.call("POST", "/watches", {"q": "strike", "interval_minutes": 15, "webhook_url": peer.origin})
    publish_on_gdelt(peer, range(3))
    stack.tick("Indexer")
    assert [line["added"] for line in stack["Indexer"].lines(message="indexed")] == [3]
    assert len(segments()) == 1
    assert stack.work("Runner") == []
    assert [line["events"] for line in stack["Runner"].lines(message="run")] == [1]

    headers, body = deliver_through_a_retry(stack, 60, 60)
    assert (
        headers["x-unzoi-signature"] == f"sha256={hmac.digest(watch['webhook_secret'].encode(), body, 'sha256').hex()}"
    )
    [event] = stack.bus_events()
    assert (event["detail-type"], event["detail"]) == ("new_story", json.loads(body))
    [kept] = stack.call("GET", f"/watches/{watch['id']}/events")["events"]
    assert (kept["story"]["outlets"], kept["delivery"]["status"], kept["delivery"]["attempts"]) == (3, "delivered", 2)
    assert [story["title"] for story in stack.call("GET", "/stories?q=port+strike")["stories"]] == [TITLE]


@journey()
def an_event_without_a_webhook_reaches_the_bus_though_its_message_is_lost(stack, peer):
    stack.sign_up()
    monitor = create_monitor(stack)
    assert stack.work("Runner") == []
    change(stack, monitor)
    client("sqs").purge_queue(QueueUrl="DeliveriesQueue")
    stack.tick("Scheduler")
    assert stack.work("Deliverer") == []
    assert [event["detail"]["monitor"]["id"] for event in stack.bus_events()] == [monitor["id"]]


@journey(EventsToBus="false")
def without_a_bus_only_the_webhook_is_called(stack, peer):
    stack.sign_up()
    monitor = create_monitor(stack, webhook={"url": peer.origin})
    assert stack.work("Runner") == []
    change(stack, monitor)
    assert stack.work("Deliverer") == []
    assert [(line["to"], line["ok"]) for line in stack["Deliverer"].lines(message="attempt")] == [("webhook", True)]
    assert "events:PutEvents" not in dict(stack.recorders["Deliverer"].used)


@journey()
def a_monitor_is_tested_and_deleted(stack, peer):
    stack.sign_up()
    monitor = create_monitor(stack, webhook={"url": peer.origin})["id"]
    assert stack.work("Runner") == []
    assert stack.call("POST", f"/v1/monitors/{monitor}/webhook/test")["status"] == "delivered"
    assert stack.work("Deliverer") == []
    assert stack.bus_events() == [], "the example rule leaves test events out"
    stack.call("DELETE", f"/v1/monitors/{monitor}")
    assert stack.work("Runner") == []
    assert monitor not in [item["pk"]["S"] for item in client("dynamodb").scan(TableName="Table")["Items"]]


@journey(Gdelt="off")
def lateness_shows_in_health_and_in_the_alarms_metric_until_it_is_made_up(stack, peer):
    stack.sign_up()
    make_overdue(stack.call("POST", "/watches", {"interval_minutes": 15})["id"], 800)
    assert stack.call("GET", "/health")["status"] == "late"
    stack.tick("Scheduler")
    assert stack.work("Runner") == []
    assert stack.call("GET", "/health") == {"status": "ok", "overdue_s": 0}
    [wait] = stack.recorders["Runner"].delays
    assert 60 <= wait <= 100, "the next run keeps its time"
    stack.tick("Scheduler")
    late, caught_up = stack.metric("LagAlarm")
    assert late >= 800 > stack.template["LagAlarm"]["Threshold"] > caught_up == 0


@journey(Gdelt="off")
def posted_articles_are_merged_and_waste_is_swept(stack, peer):
    stack.sign_up()
    # Enough for a merge, even if an hour ends among them.
    for outlet in range(17):
        post_articles(stack, [outlet])
    posted = segments()
    # What a crashed writer left long ago, and the record of a sweep two hours ago: format 1, plain, [time, []].
    client("s3").put_object(Bucket="segments", Key="1-1.segment", Body=b"")
    record = b"\x01\x00\x92\xcf" + struct.pack(">Q", int(time.time() - 7200) * 1000) + b"\x90"
    item = {"pk": {"S": "shelf#news"}, "sk": {"S": "sweep"}, "v": {"N": "1"}, "b": {"B": record}}
    client("dynamodb").put_item(TableName="Table", Item=item)
    stack.tick("Indexer")
    assert segments() > posted and "1-1.segment" not in segments()
    assert [story["outlets"] for story in stack.call("GET", "/stories")["stories"]] == [17]


@journey(Gdelt="off")
def a_lost_segment_makes_answers_partial(stack, peer):
    stack.sign_up()
    post_articles(stack, range(2))
    client("s3").delete_object(Bucket="segments", Key=segments().pop())
    assert stack.call("GET", "/stories?q=strike")["partial"]
    stack.call("POST", "/watches", {"q": "strike", "interval_minutes": 15})
    assert stack.work("Runner") == []
    assert [line["complete"] for line in stack["Runner"].lines(message="run")] == [False]


@journey()
def a_bad_message_fails_alone_and_ends_among_the_dead_letters(stack, peer):
    stack.sign_up()
    monitor = create_monitor(stack, webhook={"url": peer.origin})
    assert stack.work("Runner") == []
    change(stack, monitor)
    for function, queue in [("Runner", "RunsQueue"), ("Deliverer", "DeliveriesQueue")]:
        client("sqs").send_message(QueueUrl=queue, MessageBody="junk")
        assert [stack.work(function) for _ in range(5)] == [["junk"]] * 5
        assert stack.receive(queue) == []
    assert peer.webhooks.qsize() == 1
    [watched] = stack.template["DeadLettersAlarm"]["Dimensions"]
    assert [message["Body"] for message in stack.receive(watched["Value"])] == ["junk", "junk"]
    assert stack.metric("ErrorsAlarm") == [1] * 10


@journey()
def errors_keep_their_shapes_and_a_failure_is_logged(stack, peer):
    stack.sign_up()
    refused = stack.request("POST", "/watches", stack.headers, '{"interval_minutes": 1}')
    assert refused["multiValueHeaders"]["content-type"] == ["application/problem+json"]
    assert (refused["statusCode"], json.loads(refused["body"])["code"]) == (400, "invalid_parameter")
    assert json.loads(stack.request("GET", "/v1/monitors", {})["body"])["error"]["type"] == "MISSING_API_KEY"
    assert stack.metric("ErrorsAlarm") == []

    client("dynamodb").delete_table(TableName="Table")
    assert stack.request("GET", "/health", {})["statusCode"] == 500
    for function in ["Scheduler", "Indexer"]:
        stack.tick(function, outcome="error")
    assert stack.metric("ErrorsAlarm") == [1] * 3
