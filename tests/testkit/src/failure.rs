//! Searching for a failing case, and saying what went wrong in it.

use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestCaseError, TestError, TestRunner};
use serde::Serialize;
use serde_json::Value;
use std::fmt;

/// The most characters of one value that a message shows.
const VALUE_SHOWN: usize = 160;
const MAX_SHRINKS: u32 = 2_000;

/// A property that did not hold, with the story of the shortest history found that shows it.
#[derive(Clone, PartialEq, Eq)]
pub struct Failure(pub(crate) String);

/// Checks `cases` values, and shrinks the first that fails.
pub fn search<S: Strategy>(
    values: &S,
    cases: u32,
    check: impl Fn(&S::Value) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let mut config = Config { cases, failure_persistence: None, ..Config::default() };
    config.max_shrink_iters = config.max_shrink_iters().max(MAX_SHRINKS);
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(0);
    }
    let check = |value| check(&value).map_err(|Failure(story)| TestCaseError::fail(story));
    TestRunner::new(config).run(values, check).map_err(|error| {
        let (TestError::Fail(story, _) | TestError::Abort(story)) = error;
        Failure(story.to_string())
    })
}

impl Failure {
    pub(crate) fn unless(holds: bool, cause: impl FnOnce() -> String) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self(cause())) }
    }

    /// Names the first field in which the two differ.
    pub(crate) fn unless_equal<T: PartialEq + Serialize>(
        what: &str,
        left: &T,
        right: &T,
    ) -> Result<(), Self> {
        if left == right {
            return Ok(());
        }
        let (left, right) = (serde_json::to_value(left)?, serde_json::to_value(right)?);
        Err(Self(format!("{what}: {}", difference(String::new(), &left, &right))))
    }
}

fn difference(path: String, left: &Value, right: &Value) -> String {
    let inner = match (left, right) {
        (Value::Object(one), Value::Object(other)) => {
            let key = one.keys().chain(other.keys()).find(|key| left[key] != right[key]);
            key.map(|key| (format!("{path}.{key}"), &left[key], &right[key]))
        }
        (Value::Array(one), Value::Array(other)) => {
            let at = (0..one.len().max(other.len())).find(|at| left[at] != right[at]);
            at.map(|at| (format!("{path}[{at}]"), &left[at], &right[at]))
        }
        _ => None,
    };
    if let Some((path, left, right)) = inner {
        return difference(path, left, right);
    }
    let shown = |value: &Value| match value {
        Value::Null => "absent".into(),
        value => format!("{:.VALUE_SHOWN$}", value.to_string()),
    };
    let subject = if path.is_empty() { "it" } else { path.trim_start_matches('.') };
    format!("{subject} is {} in one and {} in the other", shown(left), shown(right))
}

impl<E: std::error::Error> From<E> for Failure {
    fn from(error: E) -> Self {
        Self(error.to_string())
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

// `unwrap` prints this form, so it keeps its line breaks.
impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
