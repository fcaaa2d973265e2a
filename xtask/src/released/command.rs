//! The command's subcommands, flags and their values, as `-h` shows them.

use super::Surface;
use anyhow::Result;
use std::path::Path;
use xshell::{Shell, cmd};

pub fn surface(shell: &Shell, program: &Path) -> Result<Surface> {
    let mut surface = Surface::default();
    let mut pending = vec![String::from("lakepress")];
    while let Some(at) = pending.pop() {
        let words = at.split(' ').skip(1);
        let help = cmd!(shell, "{program} {words...} -h").env_remove("CLICOLOR_FORCE").read()?;
        pending.extend(add(&mut surface, &at, &help));
    }
    surface.facts.sort();
    Ok(surface)
}

/// What `lakepress schema` can print.
pub fn documents(command: &Surface) -> Vec<&str> {
    let lines = command.facts.iter().map(|(line, _)| line);
    lines.filter_map(|line| line.strip_prefix("lakepress schema <1> = ")).collect()
}

/// Adds one command's help, and gives its subcommands.
fn add(surface: &mut Surface, at: &str, help: &str) -> Vec<String> {
    surface.offer(at.into());
    let (mut subcommands, mut heading, mut item, mut position) = (Vec::new(), "", String::new(), 0);
    for line in help.lines() {
        let entry = line.trim_start();
        let names = entry.split("  ").next().unwrap_or_default();
        if let Some(usage) = line.strip_prefix("Usage: ") {
            let mut words = usage.split(' ');
            let mut position = 0;
            while let Some(word) = words.next() {
                if word.starts_with("--") {
                    surface.demand(format!("{at} {word}"), format!("{at}\n"));
                    words.next();
                } else if word.starts_with('<') {
                    position += 1;
                    surface.demand(format!("{at} <{position}>"), format!("{at}\n"));
                }
            }
        } else if entry == line {
            heading = line;
        } else if line.len() - entry.len() > "  -h, ".len() {
            // A description on a line of its own.
        } else if heading == "Commands:" {
            subcommands.extend((names != "help").then(|| format!("{at} {names}")));
        } else if names.starts_with(['<', '[']) {
            position += 1;
            item = format!("{at} <{position}>");
            surface.offer(item.clone());
        } else if names.starts_with('-') && !names.ends_with("--help") {
            let value = if names.contains('<') { " VALUE" } else { "" };
            for flag in names.split([',', ' ', '[']).filter(|it| it.starts_with('-')) {
                item = format!("{at} {flag}");
                surface.offer(format!("{item}{value}"));
            }
        }
        let values = entry.split_once("[possible values: ").and_then(|it| it.1.split_once(']'));
        for value in values.into_iter().flat_map(|it| it.0.split(", ")) {
            surface.offer(format!("{item} = {value}"));
        }
    }
    subcommands
}

#[test]
fn planted_breaks_are_named() {
    let source = "Usage: lakepress [OPTIONS] <FILE>

Commands:
  decide  Decide one cycle

Arguments:
  <FILE>  A snapshot

Options:
      --json           Print JSON
  -p, --preset <NAME>  The rules [possible values: old, new]
";
    let list = |help: &str| {
        let mut surface = Surface::default();
        add(&mut surface, "lakepress", help).into_iter().for_each(|it| surface.offer(it));
        surface
    };
    let edits = [
        ("decide", "choose", "lakepress decide"),
        ("--json", "--machine", "--json"),
        ("--json", "--json <STYLE>", "--json"),
        ("-p, ", "    ", "lakepress -p"),
        ("old, ", "", "--preset = old"),
        ("[OPTIONS]", "[OPTIONS] --preset <NAME>", "needs lakepress --preset"),
        ("<FILE>\n", "<FILE> <OUTPUT>\n", "needs lakepress <2>"),
        ("Options:", "Options:\n      --quiet  Say less", ""),
        ("old, ", "old, newer, ", ""),
    ];
    super::plant(source, list, &edits);
}
