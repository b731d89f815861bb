"""Stand-ins for the services that actions call, written from their API documentation."""

import base64
import hashlib
import hmac
import re
import time
from urllib.parse import unquote

from tests.events.mock_server import MockServer


def basic(user, password):
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


class Slack(MockServer):
    """`chat.postMessage`: errors come with status 200, and a channel takes one message in `interval` seconds."""

    token, channel = "xoxb-1111-not-a-real-token", "C0123456789"

    def __init__(self, interval=0):
        super().__init__(self._answer)
        self.messages, self.refused = [], 0
        self._interval, self._open_at = interval, 0

    def _answer(self, request):
        if error := self._error(request):
            return 200, {"ok": False, "error": error}
        if request.at < self._open_at:
            self.refused += 1
            return 429, {"ok": False, "error": "ratelimited"}, {"Retry-After": 1}
        self._open_at = request.at + self._interval
        self.messages.append(request.json())
        return 200, {"ok": True, "channel": self.channel, "ts": f"{time.time():.6f}"}

    def _error(self, request):
        if request.path != "/api/chat.postMessage":
            return "unknown_method"
        if request.headers["Authorization"] != f"Bearer {self.token}":
            return "invalid_auth"
        if request.json().get("channel") != self.channel:
            return "channel_not_found"
        return None if request.json().get("text") else "no_text"


class Teams(MockServer):
    """A connector's webhook: it takes 28 KB and four requests a second, and reports more with status 200."""

    target = "/webhookb2/0000-not-a-real-hook/IncomingWebhook/abc?api-version=1&sig=not%2Fa-real-signature"

    def __init__(self):
        super().__init__(self._answer)
        self.cards, self.refused = [], 0

    @staticmethod
    def failure(status):
        return 200, f"Webhook message delivery failed with error: Microsoft Teams endpoint returned HTTP error {status}"

    def _answer(self, request):
        if request.target != self.target:
            return 404, f"No webhook at {request.target}"
        if len(request.body) > 28_000:
            return self.failure(413)
        if sum(earlier.at > request.at - 1 for earlier in self.requests) > 4:
            self.refused += 1
            return self.failure(429)
        message = request.json()
        [attachment] = message["attachments"]
        if (message["type"], attachment["contentType"]) != ("message", "application/vnd.microsoft.card.adaptive"):
            return 400, "Summary or Text is required."
        self.cards.append(attachment["content"])
        return 200, "1"


class Jira(MockServer):
    """Cloud takes a login and documents, and has dropped `/search`. Data Center takes a token and wiki text."""

    user, token, project = "bot@example.com", "not-a-real-jira-token", "DATA"

    def __init__(self, cloud=True):
        super().__init__(self._answer)
        self.issues, self.lost_replies = [], 0
        self._cloud = cloud
        self._authorization = basic(self.user, self.token) if cloud else f"Bearer {self.token}"

    def _answer(self, request):
        api, search = ("/rest/api/3", "/search/jql") if self._cloud else ("/rest/api/2", "/search")
        if request.headers["Authorization"] != self._authorization:
            return 401, "Client must be authenticated to access this resource."
        if (request.method, request.path) == ("GET", api + search):
            return self._search(request.query["jql"])
        if (request.method, request.path) == ("POST", f"{api}/issue"):
            return self._create(request.json()["fields"])
        return 410 if request.path.endswith("/search") else 404, {"errorMessages": ["No such route"], "errors": {}}

    def _search(self, jql):
        if not (query := re.fullmatch(r'project = "(?:[^"\\]|\\.)+" AND labels = "([^"\\]+)"', jql)):
            return 400, {"errorMessages": ["Error in the JQL Query"], "errors": {}}
        return 200, {"issues": [{"id": "1"} for issue in self.issues if query[1] in issue["labels"]]}

    def _create(self, fields):
        checks = {
            "project": fields["project"] == {"key": self.project},
            "issuetype": fields["issuetype"]["name"] in ("Task", "Bug"),
            "summary": re.fullmatch(r"[^\r\n]{1,255}", fields["summary"]),
            "description": self._is_document(fields["description"]) if self._cloud else fields["description"][:1],
            "labels": all(re.fullmatch(r"\S{1,255}", label) for label in fields["labels"]),
        }
        if errors := {name: f"valid {name} is required" for name, valid in checks.items() if not valid}:
            return 400, {"errorMessages": [], "errors": errors}
        self.issues.append(fields)
        if self.lost_replies:
            self.lost_replies -= 1
            return 504, "Gateway Timeout"
        return 201, {"id": str(len(self.issues)), "key": f"{self.project}-{len(self.issues)}"}

    @staticmethod
    def _is_document(value):
        texts = [node["text"] for paragraph in value["content"] for node in paragraph["content"]]
        return (value["type"], value["version"]) == ("doc", 1) and all(texts)


def is_signed(key, headers, body):
    """A receiver's check, by the Standard Webhooks specification."""
    content = b".".join([headers["webhook-id"].encode(), headers["webhook-timestamp"].encode(), body])
    expected = base64.b64encode(hmac.new(key, content, hashlib.sha256).digest()).decode()
    return f"v1,{expected}" in headers["webhook-signature"].split()


class Receiver(MockServer):
    key = b"not a real signing key"
    secret = "whsec_" + base64.b64encode(key).decode()

    def __init__(self):
        super().__init__(self._answer)
        self.events = []

    def _answer(self, request):
        is_fresh = abs(time.time() - int(request.headers["webhook-timestamp"])) < 300
        if not (is_fresh and is_signed(self.key, request.headers, request.body)):
            return 400, "No matching signature found"
        self.events.append(request.json())
        return 200, ""


class AirflowApi(MockServer):
    """Version 2 takes tokens from `/auth/token`, version 1 a login with each request."""

    user, password, dag_id = "bot", "not-a-real-password", "review"

    def __init__(self):
        super().__init__(self._answer)
        self.runs, self.logins = {}, 0
        self.valid_token, self.bad_token_status = None, 401

    def _answer(self, request):
        if request.path == "/auth/token":
            return self._log_in(request.json())
        version, dag_id = re.fullmatch(r"/api/(v[12])/dags/([^/]+)/dagRuns", request.path).groups()
        accepted = basic(self.user, self.password) if version == "v1" else f"Bearer {self.valid_token}"
        if request.headers["Authorization"] != accepted:
            return self.bad_token_status, {"detail": "Invalid JWT token"}
        run = request.json()
        if version == "v2" and "logical_date" not in run:
            return 422, {"detail": [{"type": "missing", "loc": ["body", "logical_date"]}]}
        if unquote(dag_id) != self.dag_id:
            return 404, {"detail": f"Dag with dag_id: '{unquote(dag_id)}' not found"}
        if run["dag_run_id"] in self.runs:
            return 409, {"detail": {"reason": "Unique constraint violation"}}
        self.runs[run["dag_run_id"]] = run["conf"]
        return 200, run

    def _log_in(self, login):
        if login != {"username": self.user, "password": self.password}:
            return 401, {"detail": "Invalid credentials"}
        self.logins += 1
        self.valid_token = f"not-a-real-jwt-{self.logins}"
        return 201, {"access_token": self.valid_token}
