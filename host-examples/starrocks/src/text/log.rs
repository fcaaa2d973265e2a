//! Lines of a node's or a frontend's log, which people paste in place of results.

/// What a node logs when it fails to compact a tablet.
pub struct Failure<'a> {
    pub tablet: u64,
    pub txn: Option<u64>,
    pub error: &'a str,
}

/// A node's lines begin like `E20260203 09:50:11`, a frontend's like `2026-02-03 09:50:11 WARN`.
pub fn is_entry(line: &str) -> bool {
    let mut words = line.split(' ');
    let [date, time, level] = [(); 3].map(|()| words.next().unwrap_or_default());
    let is_day =
        |day: &str| matches!(day.len(), 4 | 8) && day.bytes().all(|it| it.is_ascii_digit());
    time.get(2..3) == Some(":")
        && (date.strip_prefix(['I', 'W', 'E', 'F']).is_some_and(is_day)
            || ["DEBUG", "INFO", "WARN", "ERROR"].contains(&level))
}

pub fn failure(line: &str) -> Option<Failure<'_>> {
    let number_after = |mark| {
        let (_, rest) = line.split_once(mark)?;
        rest.split(|it: char| !it.is_ascii_digit()).next()?.parse().ok()
    };
    let tablet = number_after("Fail to compact tablet ")?;
    let (_, error) = line.split_once(" : ")?;
    Some(Failure { tablet, txn: number_after("txn_id="), error: error.trim() })
}
