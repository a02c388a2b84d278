import json
import multiprocessing
import signal
import subprocess
import time
import urllib.request
from pathlib import Path

import nbclient
import nbformat
import pytest

import r2a

CHECKOUT = Path(__file__).parents[2]
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def test_the_command_serves_the_app_and_trains_in_a_process_of_its_own(reviews, program, command):
    assert not Path(r2a.__file__).is_relative_to(CHECKOUT / "server")
    command("project create p --labels good,bad,costly --data-dir data")
    command("project import p reviews.jsonl --annotator ann --data-dir data")
    headers = {"Authorization": f"Bearer {command('owner-token --data-dir data')[0]['token']}"}
    arguments = [program, "serve", "--addr", "127.0.0.1:0", "--data-dir", "data"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as server:
        try:
            origin = server.stdout.readline().split()[-1].removesuffix("playground")

            def call(path, body=None):
                return DIRECT.open(urllib.request.Request(origin + path, body, headers)).read()

            assert b"Playground" in call("playground") and call("cpu_worker_bg.wasm").startswith(b"\0asm")
            job = json.loads(call("api/v1/projects/p/jobs", b'{"kind": "classifier", "method": "svm"}'))
            while job["state"] in ("queued", "running"):
                time.sleep(0.1)
                job = json.loads(call(f"api/v1/projects/p/jobs/{job['id']}"))
            assert job["state"] == "done", job
            Path("trained").write_bytes(call(f"api/v1/projects/p/jobs/{job['id']}/file"))
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0
    assert r2a.Classifier.load("trained").predict(["so pricey"]).tolist() == ["costly"]
    assert subprocess.run([program, "predict", "absent", "-"], check=False).returncode == 1


@pytest.mark.filterwarnings("ignore:This process:DeprecationWarning")
def test_a_spawned_process_predicts_and_a_forked_one_is_refused_instead_of_hanging(reviews):
    classifier = r2a.Classifier("svm").fit(reviews.text, reviews.label)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply_async(classifier.predict, [["so pricey"]]).get(120).tolist() == ["costly"]
    with multiprocessing.get_context("fork").Pool(1) as pool, pytest.raises(RuntimeError, match="spawn"):
        pool.apply_async(r2a.attend, [["so pricey"], [["pricey"]]]).get(120)


def test_the_notebook_runs():
    notebook = nbformat.read(CHECKOUT / "docs/notebook.ipynb", as_version=4)
    # `auto` would download its models.
    [cell] = [cell for cell in notebook.cells if cell.cell_type == "code" and 'method="auto"' in cell.source]
    cell.source = cell.source.replace('method="auto"', 'method="ra-svm"')
    Path("reviews.csv").write_bytes((CHECKOUT / "docs/reviews.csv").read_bytes())
    nbclient.execute(notebook)
    shown = json.dumps([cell.get("outputs") for cell in notebook.cells])
    assert "precision" in shown and "border-bottom" in shown
    assert r2a.Classifier.load("service.classifier").classes_.tolist() == ["negative", "positive"]
