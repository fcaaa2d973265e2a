use assert_cmd::cargo::cargo_bin_cmd;

/// The benchmark fails by itself if the contenders disagree or an idle poll allocates.
#[test]
fn every_case_runs_and_the_contenders_agree() {
    let run = cargo_bin_cmd!("bench")
        .args(["--json", "--partitions=2000", "--cycles=40"])
        .assert()
        .success();
    let report: serde_json::Value = serde_json::from_slice(&run.get_output().stdout).unwrap();
    for case in ["naive", "decide", "poll", "poll_adaptive", "poll_wasmtime", "poll_js", "restore"]
    {
        let result =
            report["results"].as_array().unwrap().iter().find(|it| it["case"] == case).unwrap();
        assert!(result["partitions"] == 2000 && result["nanos"].is_u64(), "{result}");
    }
}
