"""Install the project as a user would, outside the checkout, and fetch the viewer from it.

The git install takes the last commit, not the working tree.
"""

import os
import re
import signal
import subprocess
import sys
import tempfile
import venv
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import urlopen

ROOT = Path(__file__).resolve().parent.parent
PAGES = ("", "graph", "upload", "api/v1/docs")
# How each kind of file names the others that a browser would fetch.
REFERENCES = {
    "text/html": re.compile(r'="([^"]*/static/[^"#?]+\.\w+)'),
    "text/css": re.compile(r"""(?:url\(["']?|@import\s+["'])(?!data:|#)([^"')#?]+)"""),
    "text/javascript": re.compile(r"""(?:\bfrom\s+|\bimport\s*\(?)["'](\.{1,2}/[^"']+\.js)["']"""),
}


def crawl(pages: list[str]) -> set[str]:
    """Fetch the pages and every static file that they lead to. Any status but 200 raises."""
    seen = set(pages)
    waiting = list(pages)
    while waiting:
        url = waiting.pop()
        try:
            with urlopen(url, timeout=60) as response:
                pattern = REFERENCES.get(response.headers.get_content_type())
                text = response.read().decode(errors="replace")
        except OSError as error:
            sys.exit(f"{url}: {error}")
        # Bundled libraries hold strings that only look like references.
        if pattern and "sidecar" not in url:
            found = {urljoin(url, reference) for reference in pattern.findall(text)} - seen
            seen |= found
            waiting += found
    return seen


def check(requirement: str, folder: Path) -> None:
    venv.create(folder / "venv", with_pip=True)
    programs = folder / "venv" / "bin"
    env = {name: value for name, value in os.environ.items() if not name.startswith(("LINEAGE_", "PYTHONPATH"))}
    env["LINEAGE_DATA_DIR"] = str(folder / "data")
    subprocess.run([programs / "pip", "install", "-q", "--disable-pip-version-check", requirement], env=env, check=True)

    command = [f"{programs}/lineage-viewer", "serve", "--port", "0", f"{ROOT}/tests/fixtures/dbt-duckdb.jsonl"]
    with subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            url = next(line.split()[-1] for line in server.stdout if line.startswith("Lineage Viewer is at"))
            fetched = crawl([url + page for page in PAGES])
        finally:
            server.send_signal(signal.SIGINT)
    if server.returncode:
        sys.exit(f"The server ended with status {server.returncode}")
    for suffix in (".js", ".css"):
        if not any(name.endswith(suffix) for name in fetched):
            sys.exit(f"The pages refer to no {suffix} file")
    print(f"{requirement}: served {len(fetched)} pages and static files")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        # With no option, `build` makes the wheel from the source archive, and so checks both.
        subprocess.run([sys.executable, "-m", "build", "--outdir", folder, ROOT], check=True, stdout=subprocess.DEVNULL)
        check(str(next(folder.glob("*.whl"))), folder / "wheel")
        check(f"git+{ROOT.as_uri()}", folder / "git")


if __name__ == "__main__":
    main()
