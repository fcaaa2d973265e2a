//! The scheduler's end of a connection to one node.

use super::messages::{
    AbortCompactionRequest, AbortCompactionResponse, CompactRequest, CompactResponse,
};
use super::{ABORT_COMPACTION, COMPACT, Codec, Frame};
use crate::locked;
use futures_util::{SinkExt, StreamExt};
use lakepress_core::TxnId;
use prost::Message;
use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;
use std::{fmt, io};
use tokio::net::TcpStream;
use tokio::sync::{mpsc, oneshot};
use tokio::task::AbortHandle;
use tokio::time::timeout;
use tokio_util::codec::{FramedRead, FramedWrite};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Calls one node. All calls share a connection, which the first call after a break opens again.
#[derive(Debug)]
pub struct Client {
    calls: mpsc::UnboundedSender<Call>,
    next_id: AtomicI64,
    task: AbortHandle,
}

/// Why a call has no answer. Except after [`CallError::Refused`], the node may be doing the work.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CallError {
    /// The connection could not be made, or broke.
    Connection(String),
    /// The deadline passed.
    TimedOut,
    /// The node refused the call, with this brpc error code and text.
    Refused(i32, String),
    /// The answer could not be decoded.
    Undecodable(String),
}

type Answer = oneshot::Sender<Result<Frame, CallError>>;
type Pending = Mutex<HashMap<i64, Answer>>;

struct Call {
    request: Frame,
    answer: Answer,
}

impl Client {
    /// A client for `host:port`, on the current tokio runtime. It connects at the first call.
    pub fn new(address: impl Into<String>) -> Self {
        let (calls, queue) = mpsc::unbounded_channel();
        let task = tokio::spawn(keep_connected(address.into(), queue)).abort_handle();
        Self { calls, next_id: AtomicI64::new(1), task }
    }

    /// Compacts tablets. Look at both the status and the failed tablets of the response.
    pub async fn compact(
        &self,
        request: &CompactRequest,
        deadline: Duration,
    ) -> Result<CompactResponse, CallError> {
        self.call(COMPACT, request, deadline).await
    }

    /// Stops a transaction's work. Its `compact` call still gets an answer of its own.
    pub async fn abort_compaction(
        &self,
        txn: TxnId,
        deadline: Duration,
    ) -> Result<AbortCompactionResponse, CallError> {
        let request = AbortCompactionRequest { txn_id: Some(txn.0.cast_signed()) };
        self.call(ABORT_COMPACTION, &request, deadline).await
    }

    /// Fails every pending and later call.
    pub fn close(&self) {
        self.task.abort();
    }

    async fn call<M: Message + Default>(
        &self,
        method: &str,
        message: &impl Message,
        deadline: Duration,
    ) -> Result<M, CallError> {
        let closed = || CallError::Connection("the connection was given up".into());
        let request = Frame::request(self.next_id.fetch_add(1, Ordering::Relaxed), method, message);
        let (answer, answered) = oneshot::channel();
        self.calls.send(Call { request, answer }).map_err(|_| closed())?;
        let in_time = timeout(deadline, answered).await.map_err(|_| CallError::TimedOut)?;
        let frame = in_time.map_err(|_| closed())??;
        match &frame.meta.response {
            Some(meta) if meta.error_code() != 0 => {
                Err(CallError::Refused(meta.error_code(), meta.error_text().into()))
            }
            Some(_) => frame.message().map_err(|error| CallError::Undecodable(error.to_string())),
            None => Err(CallError::Undecodable("the frame is not a response".into())),
        }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.close();
    }
}

async fn keep_connected(address: String, mut queue: mpsc::UnboundedReceiver<Call>) {
    while let Some(first) = queue.recv().await {
        let pending = Pending::default();
        let connected = timeout(CONNECT_TIMEOUT, TcpStream::connect(&address)).await;
        let (cause, unsent) = match connected.map_err(io::Error::from).and_then(|stream| stream) {
            Ok(stream) => (converse(stream, first, &mut queue, &pending).await, Vec::new()),
            Err(cause) => {
                let queued = std::iter::from_fn(|| queue.try_recv().ok());
                (cause, queued.chain([first]).map(|call| call.answer).collect())
            }
        };
        for answer in locked(&pending).drain().map(|(_, answer)| answer).chain(unsent) {
            let _ = answer.send(Err(CallError::Connection(format!("{address}: {cause}"))));
        }
    }
}

/// Writes and reads at once, so that a peer that is slow to read still has its answers taken.
/// Gives what ended the connection.
async fn converse(
    mut stream: TcpStream,
    first: Call,
    queue: &mut mpsc::UnboundedReceiver<Call>,
    pending: &Pending,
) -> io::Error {
    let _ = stream.set_nodelay(true);
    let (reader, writer) = stream.split();
    let (mut reader, mut writer) =
        (FramedRead::new(reader, Codec), FramedWrite::new(writer, Codec));
    let mut next = register(first, pending);
    let write = async {
        loop {
            if let Some(request) = next.take() {
                writer.send(request).await?;
            }
            let Some(call) = queue.recv().await else { return Ok(()) };
            next = register(call, pending);
        }
    };
    let read = async {
        while let Some(frame) = reader.next().await.transpose()? {
            if let Some(answer) = locked(pending).remove(&frame.meta.correlation_id()) {
                let _ = answer.send(Ok(frame));
            }
        }
        Ok(())
    };
    let ended: io::Result<()> = tokio::select! { ended = write => ended, ended = read => ended };
    ended.err().unwrap_or_else(|| io::Error::other("the node closed the connection"))
}

/// Gives the request to send, unless its caller has already given up.
fn register(Call { request, answer }: Call, pending: &Pending) -> Option<Frame> {
    if answer.is_closed() {
        return None;
    }
    let mut pending = locked(pending);
    // Calls that timed out may never be answered. Sweeping them before the map grows bounds it.
    if pending.len() == pending.capacity() {
        pending.retain(|_, answer| !answer.is_closed());
    }
    pending.insert(request.meta.correlation_id(), answer);
    Some(request)
}

impl fmt::Display for CallError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Connection(cause) => f.write_str(cause),
            Self::TimedOut => f.write_str("no answer before the deadline"),
            Self::Refused(code, text) => write!(f, "{text} (brpc error {code})"),
            Self::Undecodable(cause) => write!(f, "the answer is unreadable: {cause}"),
        }
    }
}

impl std::error::Error for CallError {}
