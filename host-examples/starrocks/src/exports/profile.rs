//! The `Profile` of a job or a tablet: a JSON object, whose keys vary with the release.

use serde::Deserialize;
use std::ops::AddAssign;

/// Sums over the tablets.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Profile {
    pub sub_task_count: f64,
    pub read_local_mb: f64,
    pub read_remote_mb: f64,
    pub read_remote_sec: f64,
    pub in_queue_sec: f64,
    pub partial_success: bool,
    pub score_before: Option<Quantiles>,
    pub score_after: Option<Quantiles>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub struct Quantiles {
    pub avg: f64,
    pub max: f64,
}

impl Profile {
    pub fn parse(text: &str) -> Option<Self> {
        serde_json::from_str(&text.to_ascii_lowercase()).ok()
    }

    pub fn per_tablet(&self, total: f64) -> f64 {
        total / self.sub_task_count.max(1.0)
    }
}

impl AddAssign for Profile {
    fn add_assign(&mut self, other: Self) {
        self.sub_task_count += other.sub_task_count.max(1.0);
        self.read_local_mb += other.read_local_mb;
        self.read_remote_mb += other.read_remote_mb;
        self.read_remote_sec += other.read_remote_sec;
        self.in_queue_sec += other.in_queue_sec;
    }
}
