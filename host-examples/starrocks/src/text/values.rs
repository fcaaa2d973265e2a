//! Numbers and times, as the client prints them and as editors and spreadsheets save them.

use chrono::{DateTime, NaiveDateTime};

const TIME: &str = "%Y-%m-%d %H:%M:%S";
const DATES: &[&str] = &[
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d.%m.%Y",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%d-%b-%Y",
    "%d %B %Y",
    "%B %d, %Y",
];
const CLOCKS: &[&str] = &[" %H:%M:%S%.f", "T%H:%M:%S%.f", " %I:%M:%S %p"];
const GROUPING: [char; 7] = [',', '.', ' ', '\'', '\u{2019}', '\u{a0}', '\u{202f}'];

pub fn integer(cell: &str) -> Result<u64, &'static str> {
    if let Ok(plain) = cell.parse() {
        return Ok(plain);
    }
    let whole = [".0", ".00", ",0", ",00"].iter().find_map(|zeros| cell.strip_suffix(zeros));
    if cell.ends_with(".000") && cell.matches('.').count() == 1 {
        return Err("could have decimals or thousands: save it with neither");
    }
    let digits = ungrouped(whole.unwrap_or(cell));
    digits.and_then(|digits| digits.parse().ok()).ok_or("is not a whole number")
}

pub fn number(cell: &str, decimal_comma: bool) -> Result<f64, &'static str> {
    let number = match cell.parse::<f64>() {
        Ok(plain) => Some(plain),
        Err(_) => {
            let mark = cell.rfind(['.', ',']).unwrap_or(cell.len());
            let (whole, fraction) = (&cell[..mark], cell.get(mark + 1..).unwrap_or("0"));
            let could_be_thousands = cell[mark..].starts_with(',')
                && !whole.contains('.')
                && whole != "0"
                && ungrouped(cell).is_some();
            if could_be_thousands && !decimal_comma {
                return Err(
                    "could have a decimal comma or thousands: save it with a decimal point",
                );
            }
            ungrouped(whole).and_then(|whole| format!("{whole}.{fraction}").parse().ok())
        }
    };
    number.filter(|number| number.is_finite() && *number >= 0.0).ok_or("is not a number, 0 or more")
}

/// The digits, if any separators stand between groups of three.
fn ungrouped(text: &str) -> Option<String> {
    let groups: Vec<_> = text.split(GROUPING).collect();
    let fits = |(index, group): (usize, &&str)| match index {
        0 => !group.is_empty() && (groups.len() == 1 || group.len() <= 3),
        _ => group.len() == 3,
    };
    groups.iter().enumerate().all(fits).then(|| groups.concat())
}

pub fn flag(cell: &str) -> Result<bool, &'static str> {
    match cell.to_ascii_lowercase().as_str() {
        "true" | "1" | "yes" => Ok(true),
        "false" | "0" | "no" => Ok(false),
        _ => Err("is neither true nor false"),
    }
}

/// The frontend's local time, counted as if it were UTC.
pub fn time_ms(cell: &str) -> Result<u64, &'static str> {
    let read = |format: &str| {
        let time = NaiveDateTime::parse_from_str(cell.trim_end_matches('Z'), format).ok()?;
        // A year of two digits lands before 1970, and so is refused.
        u64::try_from(time.and_utc().timestamp_millis()).ok()
    };
    if let Some(time_ms) = read(TIME) {
        return Ok(time_ms);
    }
    let formats =
        DATES.iter().flat_map(|date| CLOCKS.iter().map(move |clock| [*date, *clock].concat()));
    let mut readings = formats.filter_map(|format| read(&format));
    let first = readings.next().ok_or("is not a time with seconds, like 2025-06-10 14:32:10")?;
    let could_swap = cell.find(['/', '-']).is_some_and(|first_mark| first_mark <= 2);
    if could_swap && readings.any(|other| other != first) {
        return Err("could have the day or the month first: save it like 2025-06-10 14:32:10");
    }
    Ok(first)
}

/// A time as the frontend prints it.
pub fn clock(time_ms: u64) -> String {
    let time = i64::try_from(time_ms).ok().and_then(DateTime::from_timestamp_millis);
    time.unwrap_or_default().format(TIME).to_string()
}
