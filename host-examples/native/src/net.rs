//! Listening, as the host and the nodes both do.

use crate::folder::{self, Readers};
use anyhow::{Context, Result};
use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4};
use std::path::Path;
use std::time::Duration;
use tokio::net::{TcpListener, TcpStream};
use tracing::warn;

pub const ANY_LOOPBACK_PORT: SocketAddr = SocketAddr::V4(SocketAddrV4::new(Ipv4Addr::LOCALHOST, 0));

/// Listens, and writes the address to a file where others look for it.
pub async fn listen(address: SocketAddr, announcement: &Path) -> Result<TcpListener> {
    let listener = TcpListener::bind(address).await;
    let listener = listener.with_context(|| format!("cannot listen on {address}"))?;
    folder::replace(announcement, &listener.local_addr()?.to_string(), Readers::Anyone)?;
    Ok(listener)
}

/// Waits out failures such as having too many files open.
pub async fn accept(listener: &TcpListener) -> (TcpStream, SocketAddr) {
    loop {
        match listener.accept().await {
            Ok(connection) => return connection,
            Err(error) => warn!(%error, "cannot accept a connection"),
        }
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
}
