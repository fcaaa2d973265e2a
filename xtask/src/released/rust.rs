//! The public items of every released library, which `public-api` lists from rustdoc's JSON.

use super::Surface;
use crate::tools;
use anyhow::{Context, Result};
use serde_json::Value;
use std::collections::HashMap;
use std::env;
use std::path::{Path, PathBuf};
use xshell::{Cmd, Shell, cmd};

/// rustdoc's JSON changes with Rust, so this goes with the version of `public-api`.
const RUST: &str = "1.95.0";
const RUSTDOC: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/rustdoc-unstable.sh");
/// Traits that stable Rust cannot name.
const UNSTABLE: [&str; 3] = ["Freeze", "StructuralPartialEq", "UnsafeUnpin"];

/// Each library's surface, under the name of its package.
pub fn surfaces(shell: &Shell) -> Result<Vec<(String, Surface)>> {
    let metadata = cmd!(shell, "cargo metadata --no-deps --format-version 1").read()?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let (mut libraries, mut all_features) = (Vec::new(), Vec::new());
    let is_released =
        |it: &&Value| it["publish"] != Value::Array(vec![]) || it["metadata"]["released"] == true;
    for package in list(&metadata["packages"]).filter(is_released) {
        let is_library = |it: &&Value| list(&it["kind"]).any(|it| it == "lib" || it == "rlib");
        let Some(library) = list(&package["targets"]).find(is_library) else { continue };
        let (name, mut surface) = (text(&package["name"]), Surface::default());
        for (feature, enables) in package["features"].as_object().into_iter().flatten() {
            all_features.push(format!("--features={name}/{feature}"));
            surface.offer(format!("feature {feature}"));
            for other in list(enables).map(text).filter(|it| !it.contains([':', '/'])) {
                surface.offer(format!("feature {feature} enables {other}"));
            }
        }
        libraries.push((name, text(&library["name"]), surface));
    }
    let (cargo, target) = cargo(shell, text(&metadata["target_directory"]).as_ref())?;
    // With the examples, dependencies get the features that clippy has already checked them with.
    cargo
        .args(["doc", "--quiet", "--locked", "--workspace", "--no-deps", "--lib", "--examples"])
        .args(all_features)
        .env("RUSTDOC", RUSTDOC)
        .env("RUSTDOCFLAGS", "-Zunstable-options --output-format=json --cap-lints=allow")
        .run()?;
    let finish = |(package, library, mut surface): (&str, &str, Surface)| {
        let json = target.join(format!("doc/{library}.json"));
        add(&mut surface, library, &json).with_context(|| format!("in {}", json.display()))?;
        Ok((package.into(), surface))
    };
    libraries.into_iter().map(finish).collect()
}

fn add(surface: &mut Surface, library: &str, json: &Path) -> Result<()> {
    let api = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).build()?;
    // The list does not show which sets are closed, or which methods have a default.
    let docs: Value = serde_json::from_slice(&std::fs::read(json)?)?;
    let details = |id: u32| &docs["index"][id.to_string()];
    let mut owners = HashMap::new();
    for item in api.items() {
        let line = shorten(&item.to_string(), library);
        let (own, parent) = (details(item.id().0), item.parent_id().map(|it| it.0));
        let inner = &own["inner"];
        let implemented =
            parent.is_some_and(|it| details(it)["inner"]["impl"]["trait"].is_object());
        let is_noise = match inner.get("impl") {
            Some(it) => {
                let name = text(&it["trait"]["path"]).rsplit("::").next().unwrap_or_default();
                it["is_negative"] == true || UNSTABLE.contains(&name)
            }
            None => implemented && inner.get("assoc_type").is_none(),
        };
        if is_noise {
            continue;
        }
        let owner = parent.and_then(|it| owners.get(&it)).map(|it| format!("{it}\n"));
        let lacks = |kind, default| inner.get(kind).is_some_and(|it: &Value| it[default].is_null());
        let required = inner["function"]["has_body"] == false
            || lacks("assoc_type", "type")
            || lacks("assoc_const", "value");
        let is_part = inner.get("variant").or(inner.get("struct_field")).is_some();
        match owner.clone().filter(|_| is_part) {
            Some(owner) => surface.member(line.clone(), owner),
            None => surface.offer(line.clone()),
        }
        if let Some(owner) = owner.filter(|_| required) {
            surface.demand(line.clone(), owner);
        }
        if inner["trait"]["is_dyn_compatible"] == true {
            surface.offer(format!("{line} is dyn compatible"));
        }
        if inner.get("trait").is_some() {
            owners.insert(item.id().0, line);
        } else if is_exhaustive(own) {
            let line = format!("{line} is exhaustive");
            surface.offer(line.clone());
            owners.insert(item.id().0, line);
        }
    }
    Ok(())
}

/// Whether another crate can name every field or variant. A tuple's line shows that already.
fn is_exhaustive(item: &Value) -> bool {
    let inner = &item["inner"];
    let whole = inner["enum"]["has_stripped_variants"] == false
        || inner["struct"]["kind"] == "unit"
        || inner["struct"]["kind"]["plain"]["has_stripped_fields"] == false
        || inner["variant"]["kind"]["struct"]["has_stripped_fields"] == false;
    whole && !list(&item["attrs"]).any(|it| it == "non_exhaustive")
}

/// Drops the modules from other crates' paths: they may be private ones, which are free to change.
fn shorten(line: &str, library: &str) -> String {
    let words = line.split_inclusive(|it: char| !it.is_alphanumeric() && !"_:".contains(it));
    let shorten = |word: &str| match word.split_once("::").zip(word.rsplit_once("::")) {
        Some(((first, rest), _)) if first == library => rest.into(),
        Some((("core" | "alloc" | "std", _), (_, last))) => last.into(),
        Some(((first, _), (_, last))) => format!("{first}::{last}"),
        None => word.to_string(),
    };
    words.map(shorten).collect()
}

/// A cargo of version [`RUST`], and the folder that it builds in.
fn cargo<'a>(shell: &'a Shell, target: &Path) -> Result<(Cmd<'a>, PathBuf)> {
    if cmd!(shell, "rustc --version").read()?.split(' ').nth(1) == Some(RUST) {
        return Ok((cmd!(shell, "cargo"), target.into()));
    }
    let name = format!("rust-{RUST}");
    let install = cmd!(shell, "rustup toolchain install {RUST} --profile minimal --no-self-update");
    let programs = if !tools::has_conda(&name) && install.run().is_ok() {
        Path::new(&cmd!(shell, "rustup run {RUST} rustc --print sysroot").read()?).join("bin")
    } else {
        let programs = tools::conda(shell, &name, &[&format!("rust={RUST}")]);
        programs.with_context(|| format!("neither rustup nor micromamba installed Rust {RUST}"))?
    };
    let path = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths([programs.clone()].into_iter().chain(env::split_paths(&path)))?;
    let target = target.join(name);
    let cargo = shell.cmd(programs.join("cargo")).env("PATH", path);
    Ok((cargo.env("CARGO_TARGET_DIR", &target).env("CARGO_BUILD_BUILD_DIR", &target), target))
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

#[test]
fn planted_breaks_are_named() {
    let source = "
        #[derive(Clone)] pub struct Job { pub txn: u64 }
        #[non_exhaustive] pub struct Settings { pub limit: u64 }
        pub struct Scheduler { _jobs: Vec<Job> }
        pub enum State { Running, Failed { tries: u8 } }
        #[non_exhaustive] pub enum Event { Began }
        pub trait Policy { fn order(&self); fn name(&self) {} }
        pub fn decide(_now: u64) {}";
    let shell = Shell::new().unwrap();
    let folder = shell.create_temp_dir().unwrap();
    shell.change_dir(folder.path());
    shell.set_var("CARGO_TARGET_DIR", folder.path().join("target"));
    let package = "name = 'sample'\nversion = '0.1.0'\n";
    shell.write_file("Cargo.toml", format!("[workspace]\n[package]\n{package}")).unwrap();
    shell.write_file("Cargo.lock", format!("version = 3\n[[package]]\n{package}")).unwrap();
    let edits = [
        ("fn decide", "fn choose", "fn decide"),
        ("_now: u64", "_now: u32", "fn decide"),
        ("txn: u64", "txn: u64, pub db: u64", "Job::db"),
        ("txn: u64", "txn: u64, _db: u64", "Job is exhaustive"),
        ("#[derive(Clone)]", "", "Clone for Job"),
        ("Vec<Job>", "std::rc::Rc<Job>", "Send for Scheduler"),
        ("Running,", "Running, Lost,", "State::Lost"),
        ("tries: u8", "tries: u8, node: u8", "State::Failed::node"),
        ("fn order(&self);", "fn order(&self); fn admit(&self);", "Policy::admit"),
        ("fn name(&self) {}", "fn name(&self);", "Policy::name"),
        ("fn order(&self);", "fn order(&self); fn any<T>(&self) {}", "dyn compatible"),
        ("fn order(&self);", "fn order(&self) {} fn admit(&self) {}", ""),
        ("limit: u64", "limit: u64, pub floor: u64", ""),
        ("Vec<Job>", "Vec<Job>, pub now: u64", ""),
        ("Began", "Began, Ended", ""),
        ("pub fn", "pub enum New { One } pub trait Other { fn must(); } pub fn", ""),
    ];
    let list = |versions: &[String]| {
        let modules = versions.iter().enumerate().map(|(n, it)| format!("pub mod v{n} {{ {it} }}"));
        shell.write_file("src/lib.rs", modules.collect::<String>()).unwrap();
        let all = surfaces(&shell).unwrap().remove(0).1.facts;
        let within = |module: String| {
            let strip = |line: &String| line.replace(&module, "");
            let facts = all.iter().filter(|(line, _)| line.contains(&module));
            Surface {
                facts: facts
                    .map(|(line, owner)| (strip(line), owner.as_ref().map(strip)))
                    .collect(),
            }
        };
        (0..versions.len()).map(|n| within(format!("v{n}::"))).collect()
    };
    super::plant_at_once(source, list, &edits);
}
