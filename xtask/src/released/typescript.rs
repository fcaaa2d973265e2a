//! The npm package's types, which `bindings/js/scripts/surface.js` lists.

use super::Surface;
use crate::node;
use anyhow::{Context, Result};
use std::path::PathBuf;
use xshell::{Shell, cmd};

const PACKAGE: &str = "bindings/js";

pub fn surface(shell: &Shell) -> Result<Surface> {
    surfaces(shell, &["lib/index.d.ts".into()])?.pop().context("the package was not listed")
}

/// What each of these declaration files exports.
fn surfaces(shell: &Shell, entries: &[PathBuf]) -> Result<Vec<Surface>> {
    node::install(shell, PACKAGE)?;
    let _inside = shell.push_dir(PACKAGE);
    let lists = cmd!(shell, "node scripts/surface.js {entries...}").read()?;
    let parse = |list| {
        let mut surface = Surface { facts: serde_json::from_str(list)? };
        surface.facts.sort();
        Ok(surface)
    };
    lists.lines().map(parse).collect()
}

#[test]
fn planted_breaks_are_named() {
    let source = r#"
        export interface Settings { preset?: "old" | "new"; limit: number }
        export type Event = { began: { txn: number } } | { ended: number };
        export interface Decisions { starts: number[]; gate: string }
        export declare class Scheduler {
            constructor(settings?: Settings);
            apply(events: readonly Event[]): void;
            poll(now: number): Decisions;
        }"#;
    let shell = Shell::new().unwrap();
    shell.change_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."));
    let folder = shell.create_temp_dir().unwrap();
    let list = |versions: &[String]| {
        let file = |n| folder.path().join(format!("v{n}.d.ts"));
        let files: Vec<_> = (0..versions.len()).map(file).collect();
        files.iter().zip(versions).for_each(|(file, it)| shell.write_file(file, it).unwrap());
        surfaces(&shell, &files).unwrap()
    };
    let edits = [
        ("poll(", "ask(", "Scheduler.poll"),
        ("now: number", "now: number, all: boolean", "Scheduler.poll(2)"),
        ("preset?", "preset", "Settings.preset"),
        (r#""old" | "#, "", r#""old""#),
        ("txn: number", "txn: number; db: number", "began.db"),
        ("number[]", "string[]", "Decisions.starts[]"),
        ("gate: string", "gate: string | null", "Decisions.gate: null"),
        ("gate:", "gate?:", "Decisions.gate"),
        ("now: number", "at: number | bigint, all?: boolean", ""),
        ("limit: number", "limit?: number; floor?: number", ""),
        ("gate: string", "gate: string; skips: number[]", ""),
        ("| { ended", "| { lost: { txn: number } } | { ended", ""),
    ];
    super::plant_at_once(source, list, &edits);
}
