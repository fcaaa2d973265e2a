#[test]
fn random_clusters_keep_the_laws_and_drain() {
    for seed in 0..400 {
        if let Err(failure) = lakepress_simulator::stress::run(seed) {
            panic!("{failure}");
        }
    }
}
