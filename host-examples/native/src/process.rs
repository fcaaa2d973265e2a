//! What a program needs around [`service::run`](crate::service::run) or
//! [`node::run`](crate::node::run).

use std::io;

/// Writes logs to standard error, one JSON object a line, unless a logger is set already.
pub fn log_as_json() {
    let logger = tracing_subscriber::fmt().json().flatten_event(true).with_target(false);
    // A log that cannot be written, as on a full disk, must not stop the program.
    let _ = logger.log_internal_errors(false).with_writer(io::stderr).try_init();
}

/// How many files and sockets this process may have open.
pub(crate) fn open_file_limit() -> usize {
    const USUAL: u64 = 1024;
    #[cfg(unix)]
    let limit = rlimit::Resource::NOFILE.get().map_or(USUAL, |(soft, _)| soft);
    #[cfg(not(unix))]
    let limit = USUAL;
    limit.min(1 << 20) as usize
}

/// Completes at SIGINT or SIGTERM, which are caught from this call on. It needs a tokio runtime.
pub fn shutdown_signal() -> io::Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    let (mut first, mut second) = {
        use tokio::signal::unix::{SignalKind, signal};
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
    };
    #[cfg(windows)]
    let (mut first, mut second) =
        (tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_close()?);
    Ok(async move {
        tokio::select! {
            _ = first.recv() => {}
            _ = second.recv() => {}
        }
    })
}
