//! The node's end of a connection.

use super::messages::{
    AbortCompactionRequest, AbortCompactionResponse, CompactRequest, CompactResponse,
};
use super::{ABORT_COMPACTION, COMPACT, Codec, Frame, SERVICE};
use crate::net::{Activity, Busy, REQUEST_TIMEOUT};
use futures_util::{SinkExt, StreamExt};
use std::io;
use tokio::net::TcpStream;
use tokio::sync::mpsc;
use tokio::time::{Instant, MissedTickBehavior, interval, timeout};
use tokio_util::codec::Framed;

const NO_SUCH_SERVICE: i32 = 1001;
const NO_SUCH_METHOD: i32 = 1002;
const BAD_REQUEST: i32 = 1003;
const REFUSED: i32 = 2001;
const OVERLOADED: i32 = 2004;
/// Unanswered `compact` calls on one connection.
const MAX_CALLS: usize = 10_000;

pub trait LakeService {
    /// Takes the work at once, so that an abort right behind it finds it, and answers later.
    fn compact(
        &self,
        request: CompactRequest,
    ) -> impl Future<Output = CompactResponse> + Send + 'static;

    fn abort_compaction(&self, txn_id: i64) -> AbortCompactionResponse;
}

/// Serves one connection until it ends or breaks the framing. Work that it started goes on.
pub async fn converse(
    stream: TcpStream,
    activity: Activity,
    service: impl LakeService,
) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut frames = Framed::new(stream, Codec);
    let (answers, mut answered) = mpsc::channel(MAX_CALLS);
    let mut checks = interval(REQUEST_TIMEOUT / 10);
    checks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let mut partial_since = None;
    loop {
        let answer = tokio::select! {
            answer = answered.recv() => answer,
            frame = frames.next() => {
                let Some(frame) = frame.transpose()? else { return Ok(()) };
                if frame.meta.request.is_none() {
                    return Err(io::Error::other("the frame is not a request"));
                }
                partial_since = None;
                dispatch(&frame, &service, &answers, activity.busy()).unwrap_or_else(|(code, text)| {
                    Some(Frame::error(frame.meta.correlation_id(), code, text))
                })
            }
            _ = checks.tick() => {
                let partial = !frames.read_buffer().is_empty();
                if partial && partial_since.get_or_insert_with(Instant::now).elapsed() >= REQUEST_TIMEOUT {
                    return Err(io::Error::other("the rest of a frame did not arrive"));
                }
                None
            }
        };
        if let Some(answer) = answer {
            timeout(REQUEST_TIMEOUT, frames.send(answer)).await??;
        }
    }
}

/// Gives the answer, unless it will come through `answers`.
fn dispatch(
    frame: &Frame,
    service: &impl LakeService,
    answers: &mpsc::Sender<Frame>,
    busy: Busy,
) -> Result<Option<Frame>, (i32, String)> {
    let id = frame.meta.correlation_id();
    let called = frame.meta.request.clone().unwrap_or_default();
    let undecodable = |error: io::Error| (BAD_REQUEST, error.to_string());
    let require = |present: bool, field: &str| {
        present.then_some(()).ok_or_else(|| (REFUSED, format!("missing {field}")))
    };
    // StarRocks has had the service in two proto packages; take either.
    if called.service_name.rsplit('.').next() != Some(SERVICE) {
        return Err((NO_SUCH_SERVICE, format!("this node serves only {SERVICE}")));
    }
    match called.method_name.as_str() {
        COMPACT => {
            let request: CompactRequest = frame.message().map_err(undecodable)?;
            require(!request.tablet_ids.is_empty(), "tablet_ids")?;
            require(request.txn_id.is_some(), "txn_id")?;
            require(request.version.is_some(), "version")?;
            let place = answers.clone().try_reserve_owned();
            let place = place.map_err(|_| (OVERLOADED, "too many calls at once".into()))?;
            let response = service.compact(request);
            tokio::spawn(async move {
                place.send(Frame::response(id, &response.await));
                drop(busy);
            });
            Ok(None)
        }
        ABORT_COMPACTION => {
            let request: AbortCompactionRequest = frame.message().map_err(undecodable)?;
            require(request.txn_id.is_some(), "txn_id")?;
            Ok(Some(Frame::response(id, &service.abort_compaction(request.txn_id()))))
        }
        _ => Err((NO_SUCH_METHOD, format!("this node serves {COMPACT} and {ABORT_COMPACTION}"))),
    }
}
