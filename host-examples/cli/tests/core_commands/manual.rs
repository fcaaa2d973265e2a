//! The manual says what the product does. `UPDATE_DOCS=1` rewrites its generated parts.

use crate::*;
use lakepress_core::{Preset, Reason, Settings};

const PAGES: &[&str] = &["README.md", "docs/command.md", "docs/snapshots.md", "docs/settings.md"];

fn assert_current(page: &str, current: &str) {
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(format!("{ROOT}/{page}"), current).unwrap();
    }
    assert!(read(page) == current, "{page} is out of date; run this test with UPDATE_DOCS=1");
}

/// The page's last table is generated.
fn assert_ends_with_table(page: &str, header: &[String], rows: impl Iterator<Item = Vec<String>>) {
    let line = |cells: &[String]| format!("| {} |\n", cells.join(" | "));
    let text = read(page);
    let prose = text.rsplit_once("\n\n|").unwrap().0;
    let rows: String = rows.map(|row| line(&row)).collect();
    assert_current(
        page,
        &format!("{prose}\n\n{}{}|\n{rows}", line(header), "|---".repeat(header.len())),
    );
}

#[test]
fn commands_print_what_the_pages_show() {
    let mut commands = 0;
    for page in PAGES {
        let text = read(page);
        let mut parts = text.split("```console\n$ lakepress ");
        let mut current = parts.next().unwrap().to_string();
        for part in parts {
            let (command, rest) = (part.lines().next().unwrap(), part.split_once("```").unwrap().1);
            let output = lakepress(command, "").unwrap_or_else(|error| error);
            current += &format!("```console\n$ lakepress {command}\n{output}```{rest}");
            commands += 1;
        }
        assert_current(page, &current);
    }
    assert!(commands > 0);
}

#[test]
fn the_smallest_snapshot_starts_a_job() {
    let page = read("docs/snapshots.md");
    let example = page.split("```json\n").nth(1).unwrap().split("```").next().unwrap();
    assert_eq!(json_of("decide -", example)["starts"][0]["partition"], 7);
}

#[test]
fn the_readme_shows_the_tested_host() {
    assert!(read("README.md").contains(&read("core/examples/embed.rs")));
}

#[test]
fn the_settings_page_lists_every_setting() {
    let presets: Vec<Settings> = Preset::ALL.iter().map(|preset| (*preset).into()).collect();
    let names = Preset::ALL.iter().map(|preset| preset.name());
    let header: Vec<_> =
        ["Setting"].into_iter().chain(names).chain(["Meaning"]).map(String::from).collect();
    let rows = presets[0].entries().map(|entry| {
        let values = presets.iter().map(|settings| settings.get(entry.key).unwrap());
        let values =
            values.map(|it| format!("{}{}", it.value, if it.in_starrocks { " †" } else { "" }));
        [format!("`{}`", entry.key)]
            .into_iter()
            .chain(values)
            .chain([entry.meaning().into()])
            .collect()
    });
    assert_ends_with_table("docs/settings.md", &header, rows);
}

#[test]
fn the_reasons_page_lists_every_code() {
    let rows = Reason::MEANINGS
        .iter()
        .map(|(code, meaning)| vec![format!("`{code}`"), meaning.to_string()]);
    assert_ends_with_table("docs/reasons.md", &["Code".into(), "Meaning".into()], rows);
}
