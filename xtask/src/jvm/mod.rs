//! The jar.

mod types;

use crate::{module, rust, tools};
use anyhow::{Context, Result, ensure};
use std::env;
use std::path::{Path, PathBuf};
use xshell::{Cmd, Shell, cmd};

const PROJECT: &str = "bindings/jvm";
const VERSION: &str = env!("CARGO_PKG_VERSION");
const TYPES: &str = "target/jvm/types";

/// Builds `dist/lakepress-VERSION.jar`, and gives its path.
pub fn dist(shell: &Shell) -> Result<PathBuf> {
    set_up(shell)?;
    let module = module::dist(shell)?;
    let jar = shell.current_dir().join(format!("dist/lakepress-{VERSION}.jar"));
    let sources = ["pom.xml", "src"].map(|source| Path::new(PROJECT).join(source));
    let inputs = [&*sources[0], &sources[1], &module, Path::new("core/src")];
    // Tests run this copy, beside the classes of theirs that were compiled with it.
    let built = shell.current_dir().join("target/jvm/lakepress.jar");
    tools::make(shell, &built, &inputs, || package(shell, &module, "built-in", &built))?;
    shell.copy_file(&built, &jar)?;
    Ok(jar)
}

/// Builds a jar around the module of a user's policy.
pub fn policy(shell: &Shell, module: &Path, jar: &Path) -> Result<()> {
    set_up(shell)?;
    package(shell, module, "own-policy", &std::path::absolute(jar)?)
}

/// Lints and tests the source, and then the jar as users and the vectors meet it.
pub fn test(shell: &Shell) -> Result<()> {
    let jar = dist(shell)?;
    let lakepress = rust::program(shell, "lakepress")?;
    let target = fresh_target(shell, "test")?;
    let checks = maven(shell).args(["-f", PROJECT, "-Plint", "spotless:check", "test"]);
    checks.arg(property("lakepress.target", &target)).env("LAKEPRESS", lakepress).run()?;
    example(shell, &jar)?;
    let conformance = rust::program(shell, "conformance")?;
    Ok(cmd!(shell, "{conformance} --host jvm tests/vectors").run()?)
}

fn package(shell: &Shell, module: &Path, name: &str, jar: &Path) -> Result<()> {
    write_types(shell)?;
    let target = fresh_target(shell, name)?;
    let build = maven(shell).args(["-q", "-f", PROJECT, "package", "-DskipTests"]);
    build
        .args([property("lakepress.module", module), property("lakepress.target", &target)])
        .arg(format!("-Drevision={VERSION}"))
        .run()?;
    Ok(shell.write_file(jar, shell.read_binary_file(target.join("lakepress.jar"))?)?)
}

fn write_types(shell: &Shell) -> Result<()> {
    let schemas = rust::program(shell, "schemas")?;
    let schemas = serde_json::from_str(&cmd!(shell, "{schemas}").quiet().read()?)?;
    shell.remove_path(TYPES)?;
    for (name, source) in types::generate(&schemas)? {
        shell.write_file(format!("{TYPES}/lakepress/{name}.java"), source)?;
    }
    Ok(())
}

/// An empty folder for Maven's output, which would otherwise keep an earlier module's classes.
fn fresh_target(shell: &Shell, name: &str) -> Result<PathBuf> {
    let target = shell.current_dir().join("target/jvm").join(name);
    shell.remove_path(&target)?;
    Ok(target)
}

/// Installs the jar as the manual says, and runs the example project outside the checkout.
fn example(shell: &Shell, jar: &Path) -> Result<()> {
    let outside = shell.create_temp_dir()?;
    let source = shell.current_dir().join(PROJECT).join("example");
    for entry in walkdir::WalkDir::new(&source) {
        let file = entry?.into_path();
        if file.is_file() {
            let copy = outside.path().join(file.strip_prefix(&source)?);
            shell.write_file(copy, shell.read_binary_file(&file)?)?;
        }
    }
    shell.copy_file("host-examples/cli/examples/cluster.json", outside.path())?;
    shell.copy_file("docs/jvm.md", outside.path())?;
    let _inside = shell.push_dir(outside.path());
    // Under a version of its own, so that a jar that the developer installed is left alone.
    let version = format!("{VERSION}-test");
    let install = maven(shell).args(["-q", "install:install-file"]).arg(property("file", jar));
    install
        .args(["-DgroupId=lakepress", "-DartifactId=lakepress", "-Dpackaging=jar"])
        .arg(format!("-Dversion={version}"))
        .run()?;
    Ok(maven(shell).arg("test").arg(format!("-Dlakepress.version={version}")).run()?)
}

fn property(name: &str, path: &Path) -> String {
    format!("-D{name}={}", path.display())
}

fn maven(shell: &Shell) -> Cmd<'_> {
    cmd!(shell, "mvn --batch-mode --no-transfer-progress -Dstyle.color=never")
}

/// Puts conda-forge's Maven and JDK on the shell's `PATH`, unless the machine's will do.
fn set_up(shell: &Shell) -> Result<()> {
    if check_maven(shell).is_err() {
        let programs = tools::conda(shell, "maven-jdk-17", &["maven", "openjdk=17"]);
        let programs = programs.context("Maven and a JDK of version 17 or later are missing")?;
        let path = shell.var_os("PATH").unwrap_or_default();
        shell.set_var("JAVA_HOME", programs.with_file_name("lib/jvm"));
        shell.set_var(
            "PATH",
            env::join_paths([programs].into_iter().chain(env::split_paths(&path)))?,
        );
    }
    Ok(())
}

fn check_maven(shell: &Shell) -> Result<()> {
    let about = cmd!(shell, "mvn --version").quiet().ignore_stderr().read()?;
    let (_, java) = about.split_once("Java version: ").context("no Java")?;
    let major: u32 = java.split(['.', ',', '-']).next().unwrap_or_default().parse()?;
    ensure!(major >= 17, "Java {major} is too old");
    cmd!(shell, "javac --version").quiet().ignore_stderr().read()?;
    Ok(())
}
