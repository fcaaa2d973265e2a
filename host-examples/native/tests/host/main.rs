//! The native host through its public interface.

mod client;
mod codec;
mod driver;
mod node;
mod service;

use std::time::{Duration, Instant};

/// Longer than anything takes, even on a busy machine.
const WAIT_LIMIT: Duration = Duration::from_secs(120);

async fn until<T>(what: &str, mut look: impl AsyncFnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = look().await {
            return found;
        }
        assert!(began.elapsed() < WAIT_LIMIT, "waited in vain for {what}");
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}
