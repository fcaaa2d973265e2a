//! The HTTP server, and who may use it.

use super::problem::Problem;
use super::routes;
use super::store::Store;
use crate::folder::{self, Folder, Readers};
use crate::net::{self, Activity, REQUEST_TIMEOUT};
use anyhow::{Context, Result, ensure};
use axum::Extension;
use axum::body::to_bytes;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::{AUTHORIZATION, HeaderValue, ORIGIN, X_CONTENT_TYPE_OPTIONS};
use axum::middleware::{self, Next};
use axum::response::Response;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use std::convert::Infallible;
use std::sync::Arc;
use std::{fs, io};
use tokio::net::TcpListener;
use tokio::time::timeout;
use tower_layer::Layer;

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

pub async fn serve(listener: &TcpListener, token: Arc<str>, store: Store) -> Infallible {
    let router = routes::router(store)
        .layer(middleware::from_fn(receive))
        .layer(middleware::from_fn_with_state(token, authorize))
        .layer(middleware::map_response(forbid_sniffing));
    net::serve(listener, |stream, activity| {
        let service = TowerToHyperService::new(Extension(activity).layer(router.clone()));
        let mut server = http1::Builder::new();
        server.timer(TokioTimer::new()).header_read_timeout(REQUEST_TIMEOUT);
        let connection = server.serve_connection(TokioIo::new(stream), service);
        async { drop(connection.await) }
    })
    .await
}

async fn authorize(
    State(token): State<Arc<str>>,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    // Loopback alone is no guard: any page in the operator's browser can send requests there.
    if request.headers().contains_key(ORIGIN) {
        let message = "requests from web pages are refused";
        return Err(Problem::new(StatusCode::FORBIDDEN, "forbidden", message));
    }
    let given = request.headers().get(AUTHORIZATION);
    let given = given.and_then(|header| header.as_bytes().strip_prefix(b"Bearer "));
    if request.uri().path() != "/metrics" && !given.is_some_and(|it| same(it, token.as_bytes())) {
        let hint = "send the lake's admin.token as `Authorization: Bearer TOKEN`";
        return Err(Problem::new(StatusCode::UNAUTHORIZED, "unauthorized", hint));
    }
    Ok(next.run(request).await)
}

/// Reads the whole body first, since only then does the request count as in progress.
async fn receive(
    Extension(activity): Extension<Activity>,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let (head, body) = request.into_parts();
    let Ok(body) = timeout(REQUEST_TIMEOUT, to_bytes(body, MAX_BODY_BYTES)).await else {
        let message = format!("the body did not arrive within {REQUEST_TIMEOUT:?}");
        return Err(Problem::new(StatusCode::REQUEST_TIMEOUT, "timeout", message));
    };
    let body = body.map_err(|_| {
        Problem::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            "too_large",
            "the body is cut off or over 1 MiB",
        )
    })?;
    let _busy = activity.busy();
    Ok(next.run(Request::from_parts(head, body.into())).await)
}

async fn forbid_sniffing(mut response: Response) -> Response {
    response.headers_mut().insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

/// Compares in constant time, so that the time taken says nothing about the token.
fn same(left: &[u8], right: &[u8]) -> bool {
    left.len() == right.len() && left.iter().zip(right).fold(0, |bits, (a, b)| bits | a ^ b) == 0
}
