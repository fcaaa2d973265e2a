//! A partition's compaction scores.

/// A summary of a partition's tablet scores. Higher means more files to merge.
///
/// A document may give the three fields, a list of tablet scores, or one number for all tablets.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Scores {
    /// The mean.
    pub avg: f64,
    /// The upper median.
    pub p50: f64,
    /// The highest.
    pub max: f64,
}

impl Scores {
    /// Every tablet has this score.
    pub const fn uniform(score: f64) -> Self {
        Self { avg: score, p50: score, max: score }
    }

    /// Summarises one score per tablet; none gives zeros. A NaN, infinite or negative score
    /// becomes the whole summary, so that the validator names it instead of a mean hiding it.
    pub fn of_tablets(scores: &[f64]) -> Self {
        if let Some(&invalid) = scores.iter().find(|score| !is_valid_score(**score)) {
            return Self::uniform(invalid);
        }
        let mut sorted = scores.to_vec();
        sorted.sort_unstable_by(f64::total_cmp);
        let Some(&max) = sorted.last() else {
            return Self::default();
        };
        Self {
            avg: sorted.iter().sum::<f64>() / sorted.len() as f64,
            p50: sorted[sorted.len() / 2],
            max,
        }
    }
}

pub fn is_valid_score(score: f64) -> bool {
    score.is_finite() && score >= 0.0
}

#[cfg(feature = "serde")]
mod spellings {
    use super::Scores;
    use alloc::vec::Vec;
    use core::fmt;
    use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
    use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};

    #[derive(serde::Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Fields {
        avg: Option<f64>,
        p50: Option<f64>,
        max: f64,
    }

    struct AnySpelling;

    impl<'de> Visitor<'de> for AnySpelling {
        type Value = Scores;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a score, a list of tablet scores, or {avg, p50, max}")
        }

        fn visit_f64<E: Error>(self, score: f64) -> Result<Scores, E> {
            Ok(Scores::uniform(score))
        }

        fn visit_u64<E: Error>(self, score: u64) -> Result<Scores, E> {
            self.visit_f64(score as f64)
        }

        fn visit_i64<E: Error>(self, score: i64) -> Result<Scores, E> {
            self.visit_f64(score as f64)
        }

        fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Scores, A::Error> {
            Vec::deserialize(SeqAccessDeserializer::new(list)).map(|all| Scores::of_tablets(&all))
        }

        fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Scores, A::Error> {
            let Fields { avg, p50, max } = Fields::deserialize(MapAccessDeserializer::new(map))?;
            let avg = avg.unwrap_or(max);
            let p50 = p50.unwrap_or(avg);
            Ok(Scores { avg, p50, max })
        }
    }

    impl<'de> Deserialize<'de> for Scores {
        fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
            from.deserialize_any(AnySpelling)
        }
    }

    #[cfg(feature = "schema")]
    impl schemars::JsonSchema for Scores {
        fn schema_name() -> alloc::borrow::Cow<'static, str> {
            "Scores".into()
        }

        fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
            let score = schemars::json_schema!({"type": "number", "minimum": 0});
            let written = generator.contract().is_serialize();
            let required: &[&str] = if written { &["avg", "p50", "max"] } else { &["max"] };
            let fields = schemars::json_schema!({
                "type": "object",
                "properties": {"avg": score, "p50": score, "max": score},
                "required": required,
                "additionalProperties": false,
            });
            if written {
                return fields;
            }
            schemars::json_schema!({
                "description": "The mean, upper median and highest tablet score; or every tablet's score; or one score for all.",
                "anyOf": [fields, {"type": "array", "items": score}, score],
            })
        }
    }
}
