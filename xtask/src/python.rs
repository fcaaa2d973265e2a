//! The Python package.

use crate::{component, rust, tools};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use xshell::{Shell, cmd};

const PACKAGE: &str = "host-examples/python";
/// Written once the wheel is built and installed.
const INSTALLED: &str = "target/python/.installed";
const USABLE: &str = "import ensurepip, sys; sys.exit(sys.version_info < (3, 11))";

/// Builds `dist/lakepress-VERSION-py3-none-any.whl`, and installs it in `target/python`.
pub fn dist(shell: &Shell) -> Result<()> {
    let wheel = format!("dist/lakepress-{}-py3-none-any.whl", env!("CARGO_PKG_VERSION"));
    if !shell.path_exists(wheel) {
        shell.remove_path(INSTALLED)?;
    }
    let built = [component::dist(shell)?, rust::program(shell, "schemas")?];
    let sources = ["src", "scripts", "hatch_build.py", "pyproject.toml", "../../docs/python.md"];
    let sources = sources.map(|source| Path::new(PACKAGE).join(source));
    let inputs: Vec<_> = sources.iter().chain(&built).map(PathBuf::as_path).collect();
    tools::make(shell, Path::new(INSTALLED), &inputs, || {
        build_and_install(shell)?;
        Ok(shell.write_file(INSTALLED, "")?)
    })
}

/// The interpreter that has the wheel, and the packages that its tests need.
pub fn with_test_packages(shell: &Shell) -> Result<PathBuf> {
    dist(shell)?;
    environment(shell, "requirements.txt")
}

fn build_and_install(shell: &Shell) -> Result<()> {
    let python = environment(shell, "build-requirements.txt")?;
    let dist = shell.create_dir("dist")?;
    let wheels = || -> Result<_> {
        let files = shell.read_dir(&dist)?.into_iter();
        Ok(files.filter(|file| file.extension().is_some_and(|end| end == "whl")))
    };
    wheels()?.try_for_each(|old| shell.remove_path(old))?;
    let _inside = shell.push_dir(PACKAGE);
    cmd!(shell, "{python} -m hatchling build --target wheel --directory {dist}").run()?;
    let wheel = wheels()?.next().context("no wheel was built")?;
    Ok(cmd!(shell, "{python} -m pip install -q --no-deps --force-reinstall {wheel}").run()?)
}

/// Checks the source, and tests the wheel as installed.
pub fn test(shell: &Shell) -> Result<()> {
    let python = with_test_packages(shell)?;
    component::test_policies(shell)?;
    let _inside = shell.push_dir(PACKAGE);
    cmd!(shell, "{python} -m ruff format --check").run()?;
    cmd!(shell, "{python} -m ruff check").run()?;
    cmd!(shell, "{python} -m mypy").run()?;
    let program = rust::program(shell, "lakepress")?;
    cmd!(shell, "{python} -m pytest -q").env("LAKEPRESS_PROGRAM", program).run()?;
    let conformance = rust::program(shell, "conformance")?;
    Ok(cmd!(shell, "{conformance} --host python ../../tests/vectors").run()?)
}

/// The interpreter of `target/python`, which has at least the pinned packages of `requirements`.
fn environment(shell: &Shell, requirements: &str) -> Result<PathBuf> {
    let folder = shell.current_dir().join("target/python");
    let python = folder.join("bin/python");
    shell.set_var("PIP_DISABLE_PIP_VERSION_CHECK", "1");
    let _alone = tools::lock(&folder.with_extension("lock"))?;
    if !folder.join("bin/pip").exists() || !python.exists() {
        let base = interpreter(shell)?;
        cmd!(shell, "{base} -m venv --clear {folder}").run()?;
    }
    cmd!(shell, "{python} -m pip install -q -r {PACKAGE}/{requirements}").run()?;
    Ok(python)
}

fn interpreter(shell: &Shell) -> Result<PathBuf> {
    let usable = |python: &PathBuf| {
        cmd!(shell, "{python} -c {USABLE}").quiet().ignore_stderr().run().is_ok()
    };
    if let Some(python) = tools::find(&["python3"]).filter(usable) {
        return Ok(python);
    }
    let programs = tools::conda(shell, "python-3.12", &["python=3.12"]);
    Ok(programs.context("Python 3.11 or later, with venv, is missing")?.join("python"))
}
