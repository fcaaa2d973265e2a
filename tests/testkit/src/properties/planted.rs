//! Schedulers with planted bugs, which the generated histories and the laws must catch together.
//! Each bug is a scheduler that misreads an event, while the laws see the event as it was sent.

use super::*;
use lakepress_core::policy::BuiltIn;
use lakepress_core::settings::Value;
use lakepress_core::{Event, Preset, SettingsData};

fn caught(misread: fn(&mut Event)) -> String {
    let settings = Settings::from(Preset::StarRocks31);
    let check = |script: &Script| {
        let mut player = Player::new(&BuiltIn, &settings)?;
        player.misread = misread;
        play(player, script).map(drop)
    };
    let story = search(&scripts(), 2_000, check).expect_err("the bug went unnoticed").to_string();
    println!("{story}\n");
    assert!(story.len() < 2_000, "{story}");
    story
}

fn misread_setting(event: &mut Event, key: &str, misread: fn(&Value) -> Value) {
    let Event::Configure(changes) = event else { return };
    let value = changes.iter().find(|(named, _)| *named == key).map(|(_, value)| misread(value));
    if let Some(value) = value {
        *changes = SettingsData::default().with(key, value);
    }
}

#[test]
fn a_budget_that_is_ignored_or_overspent_breaks_the_budget_law() {
    let ignored = caught(|event| misread_setting(event, "bytes_per_hour", |_| 0.into()));
    assert!(ignored.contains("Budget law"), "{ignored}");
    let per_minute = caught(|event| {
        misread_setting(event, "bytes_per_hour", |value| match value {
            Value::Integer(bytes) => Value::Integer(bytes * 60),
            other => other.clone(),
        });
    });
    assert!(per_minute.contains("Budget law"), "{per_minute}");
}

#[test]
fn a_window_that_is_ignored_or_closes_late_breaks_the_window_law() {
    let bugs: [fn(&mut Event); 4] = [
        |event| misread_setting(event, "windows", |_| "".into()),
        |event| {
            misread_setting(event, "windows", |it| {
                it.to_string().replace("-22:15", "-22:30").as_str().into()
            })
        },
        |event| {
            if let Event::TableOptions { options, .. } = event {
                options.windows = Default::default();
            }
        },
        |event| {
            if let Event::TableOptions { options, .. } = event {
                options.paused = false;
            }
        },
    ];
    for story in bugs.map(caught) {
        assert!(story.contains("Window law"), "{story}");
    }
}

#[test]
fn a_failed_task_that_is_taken_for_a_success_breaks_the_outcome_law() {
    let story = caught(|event| {
        if let Event::TaskFailed { txn, node, .. } = *event {
            *event = Event::TaskReplied { txn, node, failed_tablets: Vec::new(), error: None };
        }
    });
    assert!(story.contains("Outcome law"), "{story}");
}
