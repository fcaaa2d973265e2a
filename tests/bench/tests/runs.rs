use assert_cmd::cargo::cargo_bin_cmd;

/// The benchmark fails by itself if the contenders disagree or an idle poll allocates.
#[test]
fn every_case_runs_and_the_contenders_agree() {
    let run = cargo_bin_cmd!("bench")
        .args(["--json", "--partitions=2000", "--cycles=40", "--rounds=2"])
        .assert()
        .success();
    let report: serde_json::Value = serde_json::from_slice(&run.get_output().stdout).unwrap();
    let polls = ["poll", "poll_adaptive", "poll_wasmtime", "poll_js", "poll_jvm"];
    for case in ["naive", "decide", "restore"].into_iter().chain(polls) {
        let results = report["results"].as_array().unwrap().iter();
        let [result] = results.filter(|it| it["case"] == case).collect::<Vec<_>>()[..] else {
            panic!("{case} is not listed once");
        };
        assert!(result["partitions"] == 2000 && result["nanos"].is_u64(), "{result}");
    }
}
