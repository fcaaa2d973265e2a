//! The HTTP server, and who may use it.

use super::routes::{self, Reply};
use super::store::Store;
use crate::folder::{self, Folder, Readers};
use crate::net;
use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Incoming;
use hyper::header::{AUTHORIZATION, CONTENT_TYPE, HeaderValue, ORIGIN};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use std::convert::Infallible;
use std::sync::Arc;
use std::{fs, io};
use tokio::net::TcpListener;
use tokio::task::JoinSet;

const MAX_BODY_BYTES: usize = 1 << 20;
const MIN_TOKEN_BYTES: usize = 16;

/// The lake's secret, which is made at its first start and which only its owner can read.
pub fn token(folder: &Folder) -> Result<Arc<str>> {
    let path = folder.admin_token();
    let token = match fs::read_to_string(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            let token = format!("{:016x}{:016x}", getrandom::u64()?, getrandom::u64()?);
            folder::replace(&path, &token, Readers::Owner)?;
            token
        }
        read => read.with_context(|| format!("cannot read {}", path.display()))?,
    };
    let long_enough = token.trim().len() >= MIN_TOKEN_BYTES;
    ensure!(long_enough, "{} is too short; delete it to get a new one", path.display());
    Ok(token.trim().into())
}

pub async fn serve(listener: &TcpListener, token: Arc<str>, store: &Store) -> Infallible {
    let mut connections = JoinSet::new();
    loop {
        let (stream, _) = tokio::select! {
            Some(_) = connections.join_next() => continue,
            accepted = net::accept(listener) => accepted,
        };
        let (token, store) = (token.clone(), store.clone());
        connections.spawn(async move {
            let service = service_fn(async |request| {
                let Reply { status, content_type, body } = answer(request, &token, &store).await;
                let mut response = Response::new(Full::new(Bytes::from(body)));
                *response.status_mut() = status;
                let headers = response.headers_mut();
                headers.insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
                headers.insert("x-content-type-options", HeaderValue::from_static("nosniff"));
                Ok::<_, Infallible>(response)
            });
            let mut server = http1::Builder::new();
            server.timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service).await
        });
    }
}

async fn answer(request: Request<Incoming>, token: &str, store: &Store) -> Reply {
    let (head, body) = request.into_parts();
    // Loopback alone is no guard: any page in the operator's browser can send requests there.
    if head.headers.contains_key(ORIGIN) {
        return Reply::error(
            StatusCode::FORBIDDEN,
            "forbidden",
            "requests from web pages are refused",
        );
    }
    let given =
        head.headers.get(AUTHORIZATION).and_then(|it| it.as_bytes().strip_prefix(b"Bearer "));
    if head.uri.path() != "/metrics" && !given.is_some_and(|given| same(given, token.as_bytes())) {
        let hint = "send the lake's admin.token as `Authorization: Bearer TOKEN`";
        return Reply::error(StatusCode::UNAUTHORIZED, "unauthorized", hint);
    }
    match Limited::new(body, MAX_BODY_BYTES).collect().await {
        Ok(body) => routes::answer(store, &head.method, head.uri.path(), &body.to_bytes()).await,
        Err(_) => Reply::error(
            StatusCode::PAYLOAD_TOO_LARGE,
            "too_large",
            "the body is cut off or over 1 MiB",
        ),
    }
}

/// Takes as long wherever the two differ.
fn same(left: &[u8], right: &[u8]) -> bool {
    left.len() == right.len() && left.iter().zip(right).fold(0, |bits, (a, b)| bits | a ^ b) == 0
}
