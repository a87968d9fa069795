"""The config's model: any endpoint that speaks OpenAI's chat completions, through the official client.

Only the config says where a request goes and what it carries. No OPENAI_* variable has a say.
"""

import os
import re
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import msgspec

from intentnet.config import Config
from intentnet.problems import IntentnetError, missing_extra, shorten
from intentnet.tools.llm import Message, ModelError, Truncated

if TYPE_CHECKING:
    from openai import APIStatusError, AsyncOpenAI

_RETRIES = 3
_CONNECT_SECONDS = 5
_KEY_ADVICE = "Check the key in the variable that llm.apiKeyEnv names."
# DeepSeek adds the second; gateways add the last two.
_BROKEN_OFF = ("content_filter", "insufficient_system_resource", "aborted", "error")


def configured_model(config: Config) -> "OpenAiModel | None":
    return OpenAiModel(config) if config.llm.base_url else None


class OpenAiModel:
    def __init__(self, config: Config, *, timeout: float = 600):
        self._settings = config.llm
        self._credentials = config.credentials
        self._timeout = timeout
        self._key = os.environ.get(config.llm.api_key_env or "", "").strip()
        self._client: AsyncOpenAI | None = None

    def require_ready(self) -> None:
        if not re.match(r"https?://[^/\s]", self._settings.base_url or "", re.IGNORECASE):
            raise IntentnetError(
                "bad_model", "llm.baseUrl must be a URL that starts with http:// or https://"
            )
        if not self._settings.model:
            raise IntentnetError(
                "bad_model", "llm.model is not set", "Name a model that the endpoint serves."
            )
        if (variable := self._settings.api_key_env) and not self._key:
            # What does not look like a variable's name may be the key itself.
            named = variable if re.fullmatch(r"[A-Z_][A-Z0-9_]*", variable) else "the variable"
            hint = "llm.apiKeyEnv is the name of an environment variable. Leave it out if no key is needed."
            raise IntentnetError("bad_model", f"{named}, which should hold the model's key, is not set", hint)
        if not (self._key.isascii() and self._key.isprintable()):
            raise IntentnetError("bad_model", "the model's key has characters that no key has", _KEY_ADVICE)
        if find_spec("openai") is None:
            raise missing_extra("the config's model", "llm")

    async def complete(self, system: str, messages: list[Message]) -> str:
        try:
            self.require_ready()
        except IntentnetError as error:
            problem = error.problems[0]
            raise ModelError(f"{problem.message}. {problem.suggestion or ''}".strip()) from None
        import openai

        turns: list[Any] = [{"role": "system", "content": system}] if system else []
        turns += [{"role": message.role, "content": message.text} for message in messages]
        try:
            self._client = self._client or self._open()
            # No temperature, token limit or response format: each is refused by some model or server.
            response = await self._client.chat.completions.with_raw_response.create(
                model=self._settings.model or "",
                messages=turns,
                extra_headers={"Authorization": f"Bearer {self._key}" if self._key else openai.omit},
            )
        except openai.APIStatusError as error:
            raise ModelError(self._describe_status(error)) from None
        except openai.APITimeoutError:
            raise ModelError(f"the model's endpoint timed out {_RETRIES + 1} times") from None
        except Exception as error:  # A bad URL or proxy setting raises the HTTP library's own errors.
            cause = self._quote(str(error.__cause__ or "") or str(error))
            raise ModelError(f"the endpoint in llm.baseUrl cannot be reached: {cause}") from None
        return self._read(response.content)

    async def close(self) -> None:
        if client := self._client:
            self._client = None
            await client.close()

    def _open(self) -> "AsyncOpenAI":
        import openai

        class Client(openai.AsyncOpenAI):
            @property
            def default_headers(self) -> dict[str, str | openai.Omit]:
                """Without those that the client takes from the environment, or that describe this machine."""
                json = "application/json"
                return {"Accept": json, "Content-Type": json, "User-Agent": self.user_agent}

        return Client(
            base_url=self._settings.base_url,
            api_key=self._key or "unused",
            admin_api_key="",
            max_retries=_RETRIES,
            timeout=openai.Timeout(self._timeout, connect=_CONNECT_SECONDS),
            http_client=openai.DefaultAsyncHttpxClient(follow_redirects=False),
        )

    def _describe_status(self, error: "APIStatusError") -> str:
        answered = f"the model's endpoint answered HTTP {error.status_code}"
        if error.status_code == 401:  # Its text often quotes part of the key.
            return f"{answered}. {_KEY_ADVICE if self._key else 'It needs a key: set llm.apiKeyEnv.'}"
        said = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
        text = f"{answered}: {self._quote(str(said))}" if said else answered
        is_misplaced = error.status_code == 404 or error.status_code < 400
        return f"{text}. Check llm.model and llm.baseUrl, which often ends in /v1." if is_misplaced else text

    def _read(self, body: bytes) -> str:
        if not body.strip():  # A busy DeepSeek sends blank lines, and in the end hangs up.
            raise ModelError("the model's endpoint hung up without a reply; it may be overloaded")
        try:
            choice = msgspec.json.decode(body)["choices"][0]
            ending, message = choice.get("finish_reason"), choice.get("message") or {}
            refusal, text = message.get("refusal"), _answer_in(message.get("content") or "")
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            said = self._quote(body.decode(errors="replace"))
            raise ModelError(f"the endpoint in llm.baseUrl sent no chat completion, but: {said}") from None
        if refusal:
            raise ModelError(f"the model refused: {self._quote(str(refusal))}")
        if ending == "length":
            raise Truncated(text)
        if ending in _BROKEN_OFF:
            raise ModelError(f"the endpoint broke off the model's reply: {ending}")
        return text

    def _quote(self, said: str) -> str:
        said = self._credentials.scrub(said)
        return shorten(" ".join((said.replace(self._key, "[hidden]") if self._key else said).split()), 400)


def _answer_in(content: str | list[dict[str, str]]) -> str:
    """DeepSeek sends reasoning in a field of its own. Other servers put it in parts, or in <think> tags."""
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part.get("type") == "text")
    if content.lstrip().startswith("<think>"):
        return content.partition("</think>")[2].lstrip()
    return content
