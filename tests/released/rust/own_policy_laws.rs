use lakepress_core::Preset;
use lakepress_testkit::check_policy;

#[test]
fn keeps_the_laws() {
    check_policy(&own_policy::BusiestFirst, &Preset::StarRocks35.into(), 100).unwrap();
}
