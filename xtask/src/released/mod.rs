//! Keeps what was released. Each surface is listed as one fact a line, and compared with the list
//! in `tests/released`.

mod command;
mod rust;
mod schemas;
mod typescript;
mod wit;

use crate::js;
use anyhow::{Context, Result, ensure};
use std::collections::HashSet;
use xshell::Shell;

const FOLDER: &str = "tests/released";
/// Starts a line that asks something of programs, and so may be dropped.
const DEMAND: &str = "needs ";

#[derive(Default)]
struct Surface {
    /// Each line, and the start of a released line that makes its arrival a break.
    facts: Vec<(String, Option<String>)>,
}

impl Surface {
    /// Something that programs may use, such as a function.
    fn offer(&mut self, line: String) {
        self.facts.push((line, None));
    }

    /// One of a closed set, which cannot grow once a line that starts with `owner` is released.
    fn member(&mut self, line: String, owner: String) {
        self.facts.push((line, Some(owner)));
    }

    /// Something that programs must supply, which a released `owner` cannot begin to ask for.
    fn demand(&mut self, line: String, owner: String) {
        self.member(format!("{DEMAND}{line}"), owner);
    }

    fn text(&self) -> String {
        let mut seen = HashSet::new();
        let lines = self.facts.iter().map(|(line, _)| line).filter(|line| seen.insert(*line));
        lines.flat_map(|line| [line, "\n"]).collect()
    }

    fn compare(&self, released: &str) -> Changes {
        let now: HashSet<_> = self.facts.iter().map(|(line, _)| line.as_str()).collect();
        let gone = released.lines().filter(|it| !now.contains(it) && !it.starts_with(DEMAND));
        let breaks = gone.map(|line| format!("removed or changed: {line}")).collect();
        let mut changes = Changes { breaks, additions: Vec::new() };
        let mut seen: HashSet<_> = released.lines().collect();
        let is_released = |owner| released.split_inclusive('\n').any(|it| it.starts_with(owner));
        for (line, owner) in self.facts.iter().filter(|(line, _)| seen.insert(line)) {
            if owner.as_deref().is_some_and(is_released) {
                changes.breaks.push(format!("new in a released item: {line}"));
            } else {
                changes.additions.push(line.clone());
            }
        }
        changes
    }
}

#[derive(Debug)]
struct Changes {
    breaks: Vec<String>,
    additions: Vec<String>,
}

/// Fails if a program written against the last release could stop working.
pub fn test(shell: &Shell) -> Result<()> {
    let surfaces = surfaces(shell)?;
    let mut breaks = Vec::new();
    for (name, surface) in &surfaces {
        let released = shell.read_file(format!("{FOLDER}/{name}"));
        let released = released.context("a crate that is not released yet needs an empty file")?;
        let changes = surface.compare(&released.replace('\r', ""));
        changes.additions.iter().for_each(|line| eprintln!("{name}: added: {line}"));
        breaks.extend(changes.breaks.iter().map(|line| format!("{name}: {line}")));
    }
    for file in shell.read_dir(FOLDER)? {
        let is_list = file.extension().is_some_and(|it| it == "txt");
        if is_list && !surfaces.iter().any(|(name, _)| file.ends_with(name)) {
            breaks.push(format!("{}: no longer published", file.display()));
        }
    }
    ensure!(breaks.is_empty(), "these changes break what was released:\n{}", breaks.join("\n"));
    eprintln!("all {} lists in {FOLDER} still hold", surfaces.len());
    Ok(())
}

/// Records today's surfaces as the released ones.
pub fn freeze(shell: &Shell) -> Result<()> {
    let surfaces = surfaces(shell)?;
    shell.remove_path(FOLDER)?;
    for (name, surface) in surfaces {
        shell.write_file(format!("{FOLDER}/{name}"), surface.text())?;
    }
    Ok(())
}

/// Every surface, under the name of its file.
fn surfaces(shell: &Shell) -> Result<Vec<(String, Surface)>> {
    js::build(shell)?;
    let program = crate::rust::program(shell, "lakepress")?;
    let command = command::surface(shell, &program)?;
    let mut all = vec![
        ("schemas".into(), schemas::surface(shell, &program, &command::documents(&command))?),
        ("command".into(), command),
        ("wit".into(), wit::surface(&shell.read_file("bindings/component/wit/lakepress.wit")?)?),
        ("npm".into(), typescript::surface(shell)?),
    ];
    all.extend(rust::surfaces(shell)?);
    all.iter().try_for_each(|(name, it)| {
        ensure!(!it.facts.is_empty(), "nothing public was found in {name}");
        Ok(())
    })?;
    Ok(all.into_iter().map(|(name, surface)| (format!("{name}.txt"), surface)).collect())
}

/// Makes each edit `(from, to, named)` to `source`, and expects a break that holds `named`, or
/// where that is empty a change that breaks nothing.
#[cfg(test)]
fn plant(source: &str, list: impl Fn(&str) -> Surface, edits: &[(&str, &str, &str)]) {
    plant_at_once(source, |versions| versions.iter().map(|it| list(it)).collect(), edits);
}

/// [`plant`], for a tool that is slow to start.
#[cfg(test)]
fn plant_at_once(
    source: &str,
    list: impl Fn(&[String]) -> Vec<Surface>,
    edits: &[(&str, &str, &str)],
) {
    let edited = edits.iter().map(|(from, to, _)| source.replacen(from, to, 1));
    let mut surfaces = list(&edited.chain([source.into()]).collect::<Vec<_>>());
    let released = surfaces.pop().unwrap().text();
    assert_eq!(surfaces.len(), edits.len());
    for ((from, to, named), surface) in edits.iter().zip(surfaces) {
        let changes = surface.compare(&released);
        let as_expected = match *named {
            "" => changes.breaks.is_empty() && surface.text() != released,
            named => changes.breaks.iter().any(|line| line.contains(named)),
        };
        assert!(as_expected, "{from} -> {to}: {changes:#?}");
    }
}
