"""What a file's name says of it: that it is a tool's leftover, a backup or a store of secrets."""

import re
from collections.abc import Collection

from sieve.system.files import SWAP_SUFFIX

CREDENTIALS = "named like credentials"

_TOOL_FOLDERS = frozenset(
    {".git", ".hg", ".svn", ".venv", "node_modules", "__pycache__", "__MACOSX", ".obsidian"}
)
_LEFTOVER = re.compile(
    r"\.DS_Store|\.[_#].*|\.git\w*|.*(?:~|\.(?:sw[op]|tmp|lock)|-(?:wal|shm|journal))"
)
_CREDENTIAL_FOLDERS = frozenset({".ssh", ".gnupg", ".aws", "credentials", "secrets"})
_CREDENTIAL_FILE = re.compile(
    r"""\.env(?:\..*|rc)? | .*\.(?:env|pem|key|p12|pfx|jks|keystore|kdbx|ppk|gpg)
      | id_(?:rsa|dsa|ecdsa|ed25519).* | [._](?:netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials)
      | \.?(?:o?auth|credentials?|secrets?|tokens?|cookies|client_secret|service[-_]account)
        (?:[-_.][\w.-]*)?\.(?:json|ya?ml|toml|ini|db|sqlite3?)
      | \.?(?:credentials|secrets?|token)(?:\.txt)? | openclaw\.json | \.claude\.json""",
    re.VERBOSE | re.IGNORECASE,
)
_STAMP = r"(?:[-_. ]?\d[\dTZ:_.-]*?)?"
_BACKUP = re.compile(
    rf"""\.(?:bak|bkp?|backup|old|orig|prev|rej|save){_STAMP}$ | \.bak[-_.] | (?:^|/)\#[^/]+\#$
       | \.sync-conflict- | conflicted\ copy | \.~\d+~$
       | (?:^|/)\.(?:backups?|history|trash|stversions)/""",
    re.VERBOSE | re.IGNORECASE,
)
_COPY_MARK = re.compile(
    rf"""(?: [-_.](?:backup|old|orig|prev|copy){_STAMP} | (?:\ -)?\ copy(?:\ \(?\d+\)?)?
           | \ \(\d\) ) (?=\.\w+$)
       | (?<=\.md)[-_.][\w.:-]+$ | (?<![^/])(?:_?backups?/|copy\ of\ )""",
    re.VERBOSE | re.IGNORECASE,
)
"""These also occur in the names of real notes, so they mark a copy only beside its original."""


def is_leftover(name: str) -> bool:
    """Tell whether a path is the working file or folder of an editor, a database or a tool."""
    parts = name.split("/")
    if f"{SWAP_SUFFIX}/" in f"{name}/":
        return True
    return bool(_LEFTOVER.fullmatch(parts[-1])) or not _TOOL_FOLDERS.isdisjoint(parts)


def holds_credentials(name: str) -> bool:
    """Tell whether a path is named like a store of secrets. A folder's ends in a slash."""
    *folders, base = name.split("/")
    return bool(_CREDENTIAL_FILE.fullmatch(base)) or not _CREDENTIAL_FOLDERS.isdisjoint(folders)


def is_backup(name: str, others: Collection[str] = ()) -> bool:
    """Tell whether a path is a backup, or a copy of one of the `others`."""
    original = _COPY_MARK.sub("", name)
    return bool(_BACKUP.search(name)) or (original != name and original in others)
