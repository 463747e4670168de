"""HTTP: kept-alive connections, retries, and the server's errors as exceptions."""

from collections.abc import Mapping, Sequence
from urllib.parse import urlencode

import urllib3

from cornerd.errors import ServerError, UnreachableError, warn
from cornerd.keywords import as_texts
from cornerd.uploads import Part

CONNECT_SECONDS = 10


def _refusal(response: urllib3.BaseHTTPResponse, url: str) -> ServerError:
    if response.headers.get("Content-Type", "").startswith("application/problem+json"):
        problem = response.json()
        kind = problem["type"].removeprefix("urn:cornerd:")
        return ServerError(problem["detail"], response.status, kind)
    return ServerError(f"{url} answered {response.status} {response.reason}", response.status, None)


class Transport:
    """Safe to share among threads."""

    def __init__(
        self, url: str, api_key: str | None, connections: int, retries: int, timeout: float
    ) -> None:
        self.url = (url if "://" in url else f"http://{url}").rstrip("/")
        self._headers = {"Authorization": f"Bearer {api_key.strip()}"} if api_key else {}
        # The server keeps no state, so a POST is as safe to repeat as a GET.
        retry = urllib3.Retry(
            total=retries,
            connect=2,
            read=1,
            allowed_methods=None,
            status_forcelist=[503],
            backoff_factor=0.1,
            backoff_jitter=0.1,
            backoff_max=5,
            raise_on_status=False,
        )
        self._pool = urllib3.PoolManager(
            maxsize=connections,
            block=True,
            retries=retry,
            timeout=urllib3.Timeout(connect=CONNECT_SECONDS, read=timeout),
        )

    def close(self) -> None:
        self._pool.clear()

    def get(self, route: str) -> bytes:
        return self._send("GET", route, None, self._headers)

    def post(self, route: str, parts: Sequence[Part], parameters: Mapping[str, object]) -> bytes:
        """Sends `parts`, and the parameters that are not None."""
        body, media_type = urllib3.encode_multipart_formdata(parts)
        headers = {**self._headers, "Content-Type": media_type}
        return self._send("POST", f"{route}?{urlencode(as_texts(parameters))}", body, headers)

    def _send(self, method: str, route: str, body: bytes | None, headers: dict[str, str]) -> bytes:
        try:
            response = self._pool.request(
                method, f"{self.url}/v1/{route}", body=body, headers=headers, redirect=False
            )
        except urllib3.exceptions.HTTPError as error:
            reason = getattr(error, "reason", error)
            raise UnreachableError(f"No reply from cornerd at {self.url}: {reason}") from error
        if response.status != 200:
            raise _refusal(response, self.url)
        for line in response.headers.getlist("Cornerd-Warning"):
            kind, _, detail = line.partition(": ")
            warn(kind, detail)
        return response.data
