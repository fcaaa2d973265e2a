use lakepress_core::slowdown::{Admission, Load, admit, delay_ms, upper_bound};
use lakepress_core::{Preset, Settings};

fn v35(key: &str, value: f64) -> Settings {
    let mut settings = Settings::from(Preset::StarRocks35);
    settings.set(key, value).unwrap();
    settings
}

fn load(score: f64) -> Load {
    let mut load = timing_out_in(600_000);
    load.score = score;
    load
}

fn timing_out_in(timeout_ms: u64) -> Load {
    Load::new(1_000, timeout_ms, 3_000, 150.0)
}

#[test]
fn the_delay_grows_with_the_write_time_and_the_excess_score() {
    let settings = Preset::StarRocks35.into();
    assert_eq!(
        [99.0, 100.0, 100.25, 200.0, f64::NAN].map(|score| delay_ms(&settings, 60_001, score)),
        [0, 0, 1_500, 600_010, 0]
    );
    assert_eq!(delay_ms(&settings, u64::MAX, f64::INFINITY), (1 << 53) - 1);
    assert_eq!(
        delay_ms(&v35("lake_compaction_score_selector_min_score", 140.0), 2_000, 150.0),
        2_000
    );
}

#[test]
fn a_load_waits_for_the_time_fixed_at_its_first_attempt() {
    let settings = Preset::StarRocks35.into();
    assert_eq!(admit(&settings, &load(0.0), 12_999), Admission::RetryAt(13_000));
    assert_eq!(admit(&settings, &load(0.0), 13_000), Admission::Commit);
    assert_eq!(admit(&settings, &timing_out_in(12_000), 3_000), Admission::TimesOut);
    assert_eq!(admit(&settings, &timing_out_in(12_001), 3_000), Admission::RetryAt(13_000));
}

#[test]
fn the_upper_bound_is_tested_only_after_the_wait() {
    let settings = Preset::StarRocks35.into();
    assert_eq!(admit(&settings, &load(2_000.5), 3_000), Admission::RetryAt(13_000));
    assert_eq!(admit(&settings, &load(2_000.5), 13_000), Admission::ScoreTooHigh);
    assert_eq!(admit(&settings, &load(2_000.0), 13_000), Admission::Commit);
    assert_eq!(upper_bound(&v35("lake_compaction_score_upper_bound", 0.0)), None);
    assert_eq!(upper_bound(&v35("lake_compaction_score_selector_min_score", 2_500.9)), Some(2_500));
}

#[test]
fn version_3_1_never_slows_a_load() {
    let settings = Settings::default();
    assert_eq!((delay_ms(&settings, 2_000, 9_999.0), upper_bound(&settings)), (0, None));
    assert_eq!(admit(&settings, &Load::new(1_000, 0, 3_000, 9_999.0), 3_000), Admission::Commit);
}
