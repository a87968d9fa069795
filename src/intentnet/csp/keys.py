"""The user's signing key, and the public keys of the senders that they trust.

The signing key is a PKCS#8 PEM file. A trusted key is a JWK file, named by its RFC 7638 thumbprint.
"""

import hashlib
import json
from pathlib import Path
from typing import Any

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from jwt import InvalidKeyError
from jwt.algorithms import OKPAlgorithm
from jwt.utils import base64url_encode

from intentnet.csp.files import file_bytes, save_file
from intentnet.documents import read_document, read_text
from intentnet.folders import user_folder
from intentnet.problems import IntentnetError


def _own_file() -> Path:
    return user_folder("config") / "csp" / "signing-key.pem"


def _trusted_folder() -> Path:
    return user_folder("config") / "csp" / "trusted"


def signing_key() -> Ed25519PrivateKey:
    """Made on first use. Of two processes that race, both end up with the winner's."""
    path = _own_file()
    if not path.exists():
        pem = Ed25519PrivateKey.generate().private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        save_file(path, pem, replace=False)
    try:
        key = serialization.load_pem_private_key(read_text(path).encode(), None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        hint = "Restore it, or move it away to have a new key made, which receivers must trust anew."
        raise IntentnetError("bad_key", "it is not an Ed25519 private key", hint, file=str(path))
    return key


def public_jwk(key: Ed25519PublicKey) -> dict[str, str]:
    jwk = OKPAlgorithm.to_jwk(key, as_dict=True)
    digest = hashlib.sha256(json.dumps(jwk, sort_keys=True, separators=(",", ":")).encode()).digest()
    return jwk | {"kid": base64url_encode(digest).decode()}


def export_key() -> dict[str, str]:
    return public_jwk(signing_key().public_key())


def _public_key(jwk: Any, file: str | None = None) -> Ed25519PublicKey:
    try:
        key = OKPAlgorithm.from_jwk(jwk)
    except (InvalidKeyError, ValueError, TypeError):
        key = None
    if not isinstance(key, Ed25519PublicKey):
        hint = "The sender gets theirs from `intentnet csp keys export`."
        raise IntentnetError("bad_key", "it is not an Ed25519 public key in JWK form", hint, file=file)
    return key


def trust_key(jwk: dict[str, Any], name: str = "") -> dict[str, str]:
    record = public_jwk(_public_key(jwk)) | {"name": name}
    save_file(_trusted_folder() / f"{record['kid']}.jwk.json", file_bytes(record), replace=True)
    return record


def list_keys() -> list[dict[str, Any]]:
    """Every key whose tokens are accepted."""
    own = [export_key() | {"name": "", "own": True, "file": str(_own_file())}] if _own_file().exists() else []
    return own + [_trusted(path) for path in sorted(_trusted_folder().glob("*.jwk.json"))]


def _trusted(path: Path) -> dict[str, Any]:
    jwk = read_document(path).data
    checked = public_jwk(_public_key(jwk, str(path)))
    return checked | {"name": str(jwk.get("name", "")), "own": False, "file": str(path)}


def accepted_key(kid: Any) -> Ed25519PublicKey | None:
    """A token's `kid` is only ever compared, never made into a path."""
    if _own_file().exists() and (own := export_key())["kid"] == kid:
        return _public_key(own)
    named = (path for path in _trusted_folder().glob("*.jwk.json") if path.name == f"{kid}.jwk.json")
    return next((_public_key(_trusted(path)) for path in named), None)
