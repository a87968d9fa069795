"""intentnet as a user gets it: installed outside the checkout. These tests need a package index."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parent.parent


def run(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def repository(tmp_path):
    """The work tree as a clone would have it, so a file that git ignores is missed here too."""
    folder = tmp_path / "repository"
    names = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT)
    for name in names.split("\0"):
        if (CHECKOUT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    git = ["git", "-c", "user.name=Ann", "-c", "user.email=ann@example.com", "-c", "commit.gpgsign=false"]
    for words in (["init"], ["add", "."], ["commit", "-m", "Add everything"]):
        run(*git, *words, cwd=folder)
    return folder


def from_a_wheel(repository):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", repository, cwd=repository.parent)
    [wheel] = repository.parent.glob("*.whl")
    return wheel.as_uri()


def from_git(repository):
    # Older versions of pip refuse such a URL without a host.
    return repository.as_uri().replace("file://", "git+file://localhost")


@pytest.mark.slow
@pytest.mark.parametrize("source", [from_a_wheel, from_git])
def test_an_installed_copy_digests_a_real_repository(source, repository, tmp_path):
    venv = tmp_path / "venv"
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    install = [sys.executable, "-m", "pip", "--python", venv, "install", "--no-compile"]
    run(*install, "-c", CHECKOUT / "constraints.txt", f"intentnet[examples] @ {source(repository)}")

    intentnet = venv / "bin" / "intentnet"
    run(intentnet, "init", "--example", "repo-digest")
    digest = run(intentnet, "run", f"digest the last 3 commits of {repository}")
    assert "## Add everything" in digest and "- Authors: Ann" in digest
