//! Building crates for WebAssembly.

use crate::{rust, tools};
use anyhow::{Context, Result};
use std::env;
use std::path::{Path, PathBuf};
use wasm_bindgen_cli_support::Bindgen;
use xshell::{Cmd, Shell, cmd};

const TARGET: &str = "wasm32-unknown-unknown";
/// For machines whose own Rust cannot get the target.
const CONDA_RUST: &str = "1.96.0";

/// Builds the `cdylib` that `selection` names, such as `["-p", "lakepress-js"]`, and gives its file.
pub fn build(shell: &Shell, selection: &[&str]) -> Result<PathBuf> {
    build_with(cargo(shell)?, selection)
}

/// As [`build`], with functions that stay small. Each becomes one method on the JVM, which refuses
/// a method over 64 KB and does not compile one over 8,000 bytes.
pub fn build_small_functions(shell: &Shell, selection: &[&str]) -> Result<PathBuf> {
    // LLVM inlines a function that has one caller unless it costs over 15,000, and that bonus has
    // no option. Raising the price of an instruction from 5, and the thresholds with it, shrinks it.
    let flags =
        "-Cllvm-args=-inline-instr-cost=150 -inline-call-penalty=750 -inline-threshold=2000";
    build_with(cargo(shell)?.env("CARGO_ENCODED_RUSTFLAGS", flags), selection)
}

fn build_with(cargo: Cmd<'_>, selection: &[&str]) -> Result<PathBuf> {
    let build = cargo.args(["build", "--release", "--target", TARGET]).args(selection);
    let mut files = rust::artifacts(build)?.into_iter().flat_map(|artifact| artifact.filenames);
    let module = files.rfind(|file| file.extension() == Some("wasm")).map(PathBuf::from);
    module.context("no .wasm file was built: add `crate-type = [\"cdylib\"]` under [lib]")
}

/// As [`build`], for the component and the npm module, which have size budgets.
pub fn build_compact(shell: &Shell, selection: &[&str]) -> Result<PathBuf> {
    build(shell, &[selection, &["--config", "profile.release.opt-level='z'"]].concat())
}

/// Writes a copy of a module that wasm-opt has made smaller. Without that program the copy is
/// plain: it works the same, and only the tests of its size fail.
pub fn shrink(shell: &Shell, module: &Path, copy: &Path) -> Result<()> {
    // Not the one on the PATH: Debian 12's breaks what Rust emits now.
    match tools::conda(shell, "binaryen-121", &["binaryen=121"]) {
        Ok(programs) => {
            let features = "bulk-memory multivalue mutable-globals nontrapping-float-to-int reference-types sign-ext";
            let features = features.split(' ').map(|feature| format!("--enable-{feature}"));
            Ok(cmd!(shell, "{programs}/wasm-opt -Oz --gufa -Oz {features...} {module} -o {copy}")
                .run()?)
        }
        Err(missing) => {
            eprintln!("{} is not shrunk: {missing:#}", copy.display());
            Ok(shell.copy_file(module, copy)?)
        }
    }
}

/// Writes a wasm-bindgen module to `folder` as `NAME.js`, `NAME.d.ts` and `NAME_bg.wasm`, for
/// browsers and workers.
pub fn bind(module: &Path, folder: &Path, name: &str) -> Result<()> {
    let mut bindgen = Bindgen::new();
    bindgen.input_path(module).out_name(name).web(true)?.typescript(true);
    bindgen.omit_default_module_path(false).remove_name_section(true);
    bindgen.remove_producers_section(true).generate(folder)
}

/// A cargo that has the target, set to build small and fast modules.
fn cargo(shell: &Shell) -> Result<Cmd<'_>> {
    let cargo = match toolchain(shell)? {
        None => cmd!(shell, "cargo"),
        Some(programs) => {
            let path = env::var_os("PATH").unwrap_or_default();
            let path = [programs.clone()].into_iter().chain(env::split_paths(&path));
            shell.cmd(programs.join("cargo")).env("PATH", env::join_paths(path)?)
        }
    };
    // A folder of its own, or two toolchains would rebuild each other's work. The profile is set
    // here so that it also holds for a policy outside this workspace.
    let folder = shell.current_dir().join("target/wasm");
    Ok(cargo.env("CARGO_TARGET_DIR", &folder).env("CARGO_BUILD_BUILD_DIR", &folder).envs([
        ("CARGO_PROFILE_RELEASE_OPT_LEVEL", "s"),
        ("CARGO_PROFILE_RELEASE_LTO", "true"),
        ("CARGO_PROFILE_RELEASE_CODEGEN_UNITS", "1"),
        ("CARGO_PROFILE_RELEASE_PANIC", "abort"),
        ("CARGO_PROFILE_RELEASE_STRIP", "symbols"),
    ]))
}

/// The folder of another Rust's programs, if the user's own cannot build for the target.
fn toolchain(shell: &Shell) -> Result<Option<PathBuf>> {
    let libraries = cmd!(shell, "rustc --print target-libdir --target {TARGET}").read()?;
    if Path::new(&libraries).exists() {
        return Ok(None);
    }
    let name = format!("rust-{CONDA_RUST}");
    if !tools::has_conda(&name) && cmd!(shell, "rustup target add {TARGET}").run().is_ok() {
        return Ok(None);
    }
    let packages = [&*format!("rust={CONDA_RUST}"), &format!("rust-std-{TARGET}={CONDA_RUST}")];
    let programs = tools::conda(shell, &name, &packages);
    programs.map(Some).with_context(|| format!("neither rustup nor micromamba installed {TARGET}"))
}
