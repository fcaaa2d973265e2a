//! The component's WIT.

use super::Surface;
use anyhow::Result;
use wit_component::WitPrinter;

/// Blocks whose members are counted and laid out in order.
const CLOSED: [&str; 4] = ["record ", "variant ", "enum ", "flags "];

pub fn surface(wit: &str) -> Result<Surface> {
    let mut resolve = wit_parser::Resolve::default();
    let package = resolve.push_str("lakepress.wit", wit)?;
    // The printer gives one item a line, however the file is laid out.
    let mut printer = WitPrinter::default();
    printer.emit_docs(false).print(&resolve, package, &[])?;
    let printed = printer.output.to_string();

    let mut surface = Surface::default();
    let mut blocks = Vec::new();
    let mut position = 0;
    for line in printed.lines().map(|line| line.trim().trim_end_matches([',', ';'])) {
        let within: String = blocks.iter().map(|block| format!("{block} / ")).collect();
        if let Some(block) = line.strip_suffix(" {") {
            surface.offer(format!("{within}{block}"));
            blocks.push(block);
            position = 0;
        } else if line == "}" {
            blocks.pop();
        } else if blocks.last().is_some_and(|it| CLOSED.iter().any(|kind| it.starts_with(kind))) {
            surface.member(format!("{within}{position} {line}"), within);
            position += 1;
        } else if line.starts_with("import ") {
            surface.demand(format!("{within}{line}"), within);
        } else if !line.is_empty() {
            surface.offer(format!("{within}{line}"));
        }
    }
    Ok(surface)
}

#[test]
fn planted_breaks_are_named() {
    let source = "package a:b@0.1.0;
        interface api {
            type id = u64;
            record job { txn: id, node: id }
            variant event { began(job), ended }
            resource scheduler { poll: func(now: u64) -> job; }
        }
        world all { export api; }";
    let edits = [
        ("node: id }", "node: id, late: bool }", "record job / 2 late"),
        ("txn: id, node: id", "node: id, txn: id", "0 txn"),
        ("ended }", "ended, lost }", "variant event / 2 lost"),
        ("id = u64", "id = u32", "type id"),
        ("poll:", "ask:", "poll"),
        ("now: u64", "now: u64, all: bool", "poll"),
        ("export api;", "export api; import clock: func();", "import clock"),
        ("@0.1.0", "@0.2.0", "package a:b"),
        ("-> job; }", "-> job; stop: func(); }", ""),
        ("type id", "record slots { used: u64 } type id", ""),
    ];
    super::plant(source, |wit| surface(wit).unwrap(), &edits);
}
