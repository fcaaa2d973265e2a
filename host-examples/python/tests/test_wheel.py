import json
import sys
from importlib.metadata import metadata

from support import CHECKOUT, EXAMPLE, append, run, rust, sizes

PINS = CHECKOUT / "host-examples/python/requirements.txt"


def test_the_wheel_works_in_a_new_environment(tmp_path):
    (wheel,) = (CHECKOUT / "dist").glob("lakepress-*-py3-none-any.whl")
    python, command = tmp_path / "venv/bin/python", tmp_path / "venv/bin/lakepress-lance"
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv", check=True)
    install = [
        sys.executable,
        "-m",
        "pip",
        "--python",
        python,
        "install",
        "--no-compile",
        "-c",
        PINS,
    ]
    append(tmp_path / "t.lance", range(100))

    run(*install, wheel, check=True)
    script = "import json, sys, lakepress; print(json.dumps(lakepress.decide(sys.stdin.read())))"
    decided = run(python, "-c", script, input=EXAMPLE.read_text(), cwd=tmp_path)
    assert json.loads(decided.stdout) == json.loads(rust("decide", EXAMPLE, "--json"))
    assert "install lakepress[lance]" in run(command, "t.lance", cwd=tmp_path).stderr
    assert "install lakepress[iceberg]" in run(command.with_name("lakepress-iceberg")).stderr

    run(*install, f"{wheel}[lance]", check=True)
    run(command, "t.lance", cwd=tmp_path, check=True)
    assert sizes(tmp_path / "t.lance") == [100]
    assert "install lakepress[dask]" in run(command, ".", "--dask=unused", cwd=tmp_path).stderr


def test_the_description_links_to_no_page_that_the_wheel_lacks():
    description = metadata("lakepress")["Description"]
    assert "(`docs/settings.md`)" in description
    assert ".md)" not in description
