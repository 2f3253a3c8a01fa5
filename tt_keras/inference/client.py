"""A client of TF Serving's REST API. No TensorFlow."""

import urllib.parse
from collections.abc import Mapping, Sequence
from typing import Any

import requests
import urllib3

from tt_keras import files
from tt_keras.errors import InputError
from tt_keras.store.description import Description
from tt_keras.trees import results

DEFAULT_MODEL = "c"
_MODELS = "/v1/models/"
# Overload and restarts pass. Any other answer would be the same again.
_PASSING_STATUSES = (408, 429, 502, 503, 504)


class ServerError(InputError):
    """The server could not be reached, or gave no usable answer."""


class Client:
    """Calls an export's signatures on a server.

    Args:
        url: `http://host:8501/v1/models/NAME`, perhaps with `/versions/N`, or only host and port.
        model: The name on the server, if the URL has none.
        timeout: The seconds to wait for each attempt's answer.
        retries: How often to try again, with growing pauses, after a failure that may pass.
        batch_size: The most trees in one request.
    """

    def __init__(
        self,
        url: str,
        model: str = DEFAULT_MODEL,
        timeout: float = 30.0,
        retries: int = 3,
        batch_size: int = 32,
    ) -> None:
        if timeout <= 0 or retries < 0 or batch_size < 1:
            raise InputError("timeout and batch_size must be above 0, and retries at least 0")
        try:
            parts = urllib.parse.urlsplit(url if "://" in url else f"http://{url}")
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid:
            raise InputError(f"{url}: expected a URL such as http://localhost:8501/v1/models/c")
        path = parts.path.rstrip("/").removesuffix(":predict")
        if _MODELS not in path:
            path += _MODELS + urllib.parse.quote(model, safe="")
        self._url = parts._replace(path=f"{path}:predict").geturl()
        # Messages must not show a password.
        self.name = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}"
        self._timeout, self._retries, self._batch_size = timeout, retries, batch_size
        policy = urllib3.Retry(
            retries,
            allowed_methods=["POST"],
            status_forcelist=_PASSING_STATUSES,
            backoff_factor=0.25,
            backoff_max=5,
            raise_on_status=False,
            respect_retry_after_header=False,
        )
        self._session = requests.Session()
        self._session.mount(f"{parts.scheme}://", requests.adapters.HTTPAdapter(max_retries=policy))

    def describe(self) -> Description:
        """Asks the export for its config and vocabulary."""
        # The server drops the name of a lone output.
        outputs = self._predict("describe", {"trees": [""]})
        outputs = outputs.get("description") if isinstance(outputs, dict) else outputs
        with files.located(self.name):
            return Description.from_json(
                outputs[0] if isinstance(outputs, list) and outputs else None
            )

    def search(
        self, texts: Sequence[str], min_confidence: float, min_listed: float
    ) -> list[results.Decoded]:
        """Decodes bracketed trees, in as many requests as it takes."""
        decoded = []
        for start in range(0, len(texts), self._batch_size):
            batch = list(texts[start : start + self._batch_size])
            limits = {"min_confidence": min_confidence, "min_listed": min_listed}
            inputs = {"trees": batch} | {key: [float(x)] * len(batch) for key, x in limits.items()}
            outputs = self._predict("search", inputs)
            try:
                found = results.from_columns(outputs)
            except (AttributeError, KeyError, TypeError, ValueError):
                found = []
            if len(found) != len(batch):
                raise ServerError(f"{self.name}: the answer does not hold one result for each tree")
            decoded += found
        return decoded

    def _predict(self, signature: str, inputs: Mapping[str, Any]) -> Any:
        body = {"signature_name": signature, "inputs": inputs}
        try:
            response = self._session.post(
                self._url, json=body, timeout=self._timeout, allow_redirects=False
            )
        except requests.RequestException as error:
            raise ServerError(f"{self.name}: {self._explain(error)}") from None
        try:
            answer = response.json()
        except ValueError:
            answer = None
        answer = answer if isinstance(answer, dict) else {}
        if response.status_code != 200 or "outputs" not in answer:
            reason = " ".join(str(answer.get("error", "not an answer of TF Serving")).split())
            raise ServerError(f"{self.name}: HTTP {response.status_code}: {reason[:300]}")
        return answer["outputs"]

    def _explain(self, error: requests.RequestException) -> str:
        cause = getattr(error.args[0], "reason", error) if error.args else error
        attempts = f"{self._retries + 1} attempt(s)"
        if isinstance(cause, urllib3.exceptions.NewConnectionError):
            return f"cannot connect, after {attempts}. Is the server running?"
        if isinstance(cause, urllib3.exceptions.TimeoutError):
            return f"no answer within {self._timeout:g} s, after {attempts}"
        return f"the connection failed ({type(cause).__name__}), after {attempts}"
