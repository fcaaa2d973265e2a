//! A frontend's `fe.conf`, which is a Java properties file.

use crate::Error;
use crate::config::{Config, WAREHOUSE};
use lakepress_core::SettingsData;

const FROM_ENVIRONMENT: &str = "comes from the frontend's environment";

/// The compaction settings of an `fe.conf`, checked and under their proper names. Every other line
/// is passed over and reaches neither the result nor an error. An empty value leaves a setting out,
/// and one with a `${VARIABLE}` is refused.
///
/// ```
/// let text = "aws_s3_secret_key = hidden\nlake_compaction_max_tasks = 24\n";
/// let expected = lakepress_core::SettingsData::default().with("lake_compaction_max_tasks", 24);
/// assert_eq!(lakepress_starrocks::fe_conf::parse(text)?, expected);
/// # Ok::<(), lakepress_starrocks::Error>(())
/// ```
pub fn parse(text: &str) -> Result<SettingsData, Error> {
    let config = read(text)?;
    match config.from_environment.iter().find(|(key, _)| **key != WAREHOUSE) {
        Some((key, line)) => {
            Err(Error::at(*line, format!("{key} {FROM_ENVIRONMENT}: write its value instead")))
        }
        None => Ok(config.to_data()),
    }
}

pub(crate) fn read(text: &str) -> Result<Config, Error> {
    let mut config = Config::default();
    let text = text.trim_start_matches('\u{feff}');
    let mut lines = text.lines().flat_map(|line| line.split('\r')).map(str::trim_start).zip(1..);
    while let Some((line, number)) = lines.next() {
        if line.is_empty() || line.starts_with(['#', '!']) {
            continue;
        }
        let mut property = String::from(line);
        let mut last = line;
        while continues(last) {
            property.pop();
            last = lines.next().map_or("", |(next, _)| next);
            property.push_str(last);
        }
        let (key, value) = split(&property);
        config.offer_property(key, value, number)?;
    }
    Ok(config)
}

/// Where a frontend would read the file otherwise, by line.
pub(crate) fn doubts(config: &Config) -> impl Iterator<Item = (usize, String)> {
    let unknown = config
        .from_environment
        .iter()
        .map(|(key, line)| (*line, format!("{key} {FROM_ENVIRONMENT}, so this line is left out")));
    let ignored = config.capitalized.iter().map(|(key, line)| {
        (*line, format!("this is read as {key}, but a frontend ignores a key with capitals"))
    });
    let off = config.not_true.iter().map(|(key, line)| {
        (*line, format!("a frontend takes any word but `true` for false, so {key} is off"))
    });
    unknown.chain(ignored).chain(off)
}

fn continues(line: &str) -> bool {
    line.bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 1
}

pub(crate) fn split(property: &str) -> (&str, &str) {
    let key_end = property.find(['=', ':', ' ', '\t']).unwrap_or(property.len());
    let (key, rest) = property.split_at(key_end);
    let rest = rest.trim_start();
    (key, rest.strip_prefix(['=', ':']).unwrap_or(rest).trim())
}
