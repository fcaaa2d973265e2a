//! A comparison as bars: a band for each scenario, a column for each measure.

use super::report;
use crate::{output, scenario};
use lakepress_simulator::study::{
    Comparison, LONGEST_WAIT, MEAN_SCORE, Measure, P99_SCORE, REWRITTEN, Runs,
};

type Column = (&'static str, Measure, fn(f64) -> String);

const COLUMNS: [Column; 4] = [
    ("Mean score", MEAN_SCORE, |it| format!("{it:.2}")),
    ("p99 score", P99_SCORE, |it| format!("{it:.0}")),
    ("Longest wait", LONGEST_WAIT, |it| format!("{it:.0} s")),
    ("Rewritten", REWRITTEN, scenario::bytes),
];
/// Told apart with any colour vision. Each bar is also labelled.
const COLOURS: [&str; 6] = ["#999999", "#e69f00", "#56b4e9", "#009e73", "#cc79a7", "#d55e00"];
const STYLE: &str = "svg{font:12px system-ui,sans-serif;color:#1a1a1a}text{fill:currentColor}\
    .paper{fill:#fff}.bold{font-weight:600}.title{font-size:17px}line{stroke:currentColor}\
    @media(prefers-color-scheme:dark){svg{color:#eee}.paper{fill:#16181d}}";

const MARGIN: f64 = 20.0;
const HEAD: f64 = 92.0;
const ROW: f64 = 17.0;
const BAND_HEAD: f64 = 30.0;
const COLUMN: f64 = 195.0;
const LONGEST_BAR: f64 = 120.0;
const CHARACTER: f64 = 7.0;

pub fn page(comparison: &Comparison) -> String {
    format!(
        "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\">\
         <meta name=\"viewport\" content=\"width=device-width\">\
         <meta name=\"color-scheme\" content=\"light dark\"><title>lakepress compare</title>\
         <style>svg{{display:block;margin:auto;max-width:100%;height:auto}}</style>\n{}</html>\n",
        svg(comparison)
    )
}

pub fn svg(it: &Comparison) -> String {
    let longest_name = it.policies.iter().map(|name| name.chars().count()).max().unwrap_or(0);
    let left = 2.0 * MARGIN + CHARACTER * longest_name as f64;
    let band_height = BAND_HEAD + ROW * it.policies.len() as f64;
    let width = left + COLUMN * COLUMNS.len() as f64 + MARGIN;
    let height = HEAD + band_height * it.scenarios.len() as f64 + 2.0 * MARGIN;
    let note = format!("Lower is better. {} Each scenario has its own scales.", report::method(it));
    let mut parts = vec![
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {width} {height}\"><title>Compaction policies compared</title>\
             <style>{STYLE}</style><rect class=\"paper\" width=\"100%\" height=\"100%\"/>"
        ),
        text(MARGIN, 32.0, "bold title", "Compaction policies compared"),
        text(MARGIN, 52.0, "", &note),
        text(MARGIN, height - MARGIN + 4.0, "", scenario::CAVEAT),
    ];
    for (index, (name, ..)) in COLUMNS.iter().enumerate() {
        parts.push(text(left + COLUMN * index as f64, HEAD - 8.0, "bold", name));
    }
    for (index, (name, row)) in it.scenarios.iter().zip(&it.runs).enumerate() {
        let top = HEAD + band_height * index as f64;
        let end = width - MARGIN;
        parts.push(format!(
            r#"<line x1="{MARGIN}" x2="{end}" y1="{top}" y2="{top}" opacity=".2"/>"#
        ));
        parts.push(text(MARGIN, top + ROW, "bold", name));
        let top = top + BAND_HEAD - 6.0;
        for (index, policy) in it.policies.iter().enumerate() {
            parts.push(text(MARGIN, top + ROW * index as f64 + 11.0, "", policy));
        }
        for (index, column) in COLUMNS.iter().enumerate() {
            parts.extend(bars(left + COLUMN * index as f64, top, row, *column));
        }
    }
    parts.join("\n") + "\n</svg>\n"
}

fn bars(x: f64, top: f64, row: &[Runs], (_, measure, label): Column) -> Vec<String> {
    let highest = row.iter().map(|runs| runs.spread(measure).max).fold(1.0, f64::max);
    let bar = |(index, runs): (usize, &Runs)| {
        let spread = runs.spread(measure);
        let [mean, min, max] =
            [spread.mean, spread.min, spread.max].map(|it| LONGEST_BAR * it / highest);
        let (y, colour) = (top + ROW * index as f64, COLOURS[index % COLOURS.len()]);
        let (from, to, middle) = (x + min, x + max, y + 6.5);
        format!(
            r#"<rect x="{x}" y="{y}" width="{mean:.1}" height="13" fill="{colour}"/><line x1="{from:.1}" x2="{to:.1}" y1="{middle}" y2="{middle}"/>{}"#,
            text(to + 5.0, y + 11.0, "", &label(spread.mean))
        )
    };
    row.iter().enumerate().map(bar).collect()
}

fn text(x: f64, y: f64, class: &str, words: &str) -> String {
    let words = output::printable(words).replace('&', "&amp;").replace('<', "&lt;");
    format!(r#"<text x="{x:.1}" y="{y}" class="{class}">{}</text>"#, words.replace('>', "&gt;"))
}
