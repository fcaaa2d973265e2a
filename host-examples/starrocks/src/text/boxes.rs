//! Tables drawn with box characters, redrawn as `mysql` draws them.

use super::lines::Lines;
use std::borrow::Cow;

const BARS: [char; 5] = ['│', '┃', '║', '┆', '┊'];
const RULES: [char; 6] = ['─', '━', '═', '┄', '┈', '╌'];
const LEFT_JOINTS: [char; 7] = ['├', '┝', '┠', '┣', '╞', '╟', '╠'];

fn is_drawing(character: char) -> bool {
    ('\u{2500}'..='\u{257f}').contains(&character)
}

/// Every line keeps its number.
pub fn redraw(text: &str) -> Cow<'_, str> {
    if !BARS.iter().any(|bar| text.contains(*bar)) {
        return text.into();
    }
    let mut plain = String::with_capacity(text.len());
    // The rules so far in the table that is being redrawn, if one is.
    let mut rules = None;
    for line in Lines::new(text) {
        let drawn = line.text.trim();
        if drawn.starts_with(BARS) {
            rules = rules.or(Some(1));
        }
        if drawn.contains(RULES) && drawn.chars().all(is_drawing) && !drawn.starts_with(RULES) {
            let is_inner = drawn.starts_with(LEFT_JOINTS) || drawn.starts_with('┡');
            // Some clients rule off every row, and only the rule under the header means anything.
            if !is_inner || rules == Some(1) {
                plain.extend(drawn.chars().map(|it| if RULES.contains(&it) { '-' } else { '+' }));
            }
            rules = match rules {
                None => Some(1),
                Some(_) => is_inner.then_some(2),
            };
        } else if rules.is_some() {
            plain.extend(line.text.chars().map(|it| if BARS.contains(&it) { '|' } else { it }));
        } else {
            plain.push_str(line.text);
        }
        plain.extend(line.ended.then_some('\n'));
    }
    plain.into()
}
