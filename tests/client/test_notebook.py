"""The example notebook runs on the demo."""

from concurrent.futures import ThreadPoolExecutor

import nbclient
import nbformat
import pytest

from tests.support.server import ROOT, environment


@pytest.mark.processes
def test_every_cell_runs_and_the_results_draw_themselves(start_server, tmp_path):
    demo = start_server(command=("demo", "--port", "0"))
    notebook = nbformat.read(ROOT / "docs" / "example.ipynb", as_version=4)
    env = environment(tmp_path, {"LINEAGE_URL": demo.url, "IPYTHONDIR": str(tmp_path)})
    with ThreadPoolExecutor(1) as own_thread:  # Playwright keeps an event loop running in this one
        own_thread.submit(nbclient.NotebookClient(notebook, timeout=120).execute, env=env, cwd=ROOT).result()
    shown = [output["data"] for cell in notebook.cells for output in cell.get("outputs", ()) if "data" in output]
    assert any("daily_revenue" in data.get("image/svg+xml", "") for data in shown)
    assert any("Rerun, in this order" in data.get("text/html", "") for data in shown)
    assert "job:scripts:weekly_revenue" in shown[-1]["text/html"]
