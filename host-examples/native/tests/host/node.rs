//! The node, as a brpc peer sees it.

use crate::client::{Peer, next};
use crate::codec::{captured_frame, encode};
use crate::until;
use futures_util::SinkExt;
use lakepress_core::NodeId;
use lakepress_native::brpc::messages::*;
use lakepress_native::brpc::{Codec, Frame};
use lakepress_native::node;
use std::fs;
use std::time::Duration;
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

/// A node, and transaction 507 over version 12 of three empty tablets, as in the captures.
async fn start(delay: Duration) -> (TempDir, String) {
    let lake = tempfile::tempdir().unwrap();
    fs::create_dir_all(lake.path().join("data/507")).unwrap();
    let input =
        r#"{"format": 1, "version": 12, "tablets": {"10001": [], "10002": [], "10003": []}}"#;
    fs::write(lake.path().join("data/507/input.json"), input).unwrap();
    let mut options = node::Options::new(lake.path(), NodeId(1));
    options.delay = delay;
    tokio::spawn(node::run(options, std::future::pending()));
    let address =
        until("the node", async || fs::read_to_string(lake.path().join("nodes/1")).ok()).await;
    assert!(address.starts_with("127.0.0.1:"));
    (lake, address.trim().into())
}

async fn connect(address: &str) -> Peer {
    Peer::new(TcpStream::connect(address).await.unwrap(), Codec::default())
}

async fn exchange(peer: &mut Peer, request: Frame) -> Frame {
    peer.send(request).await.unwrap();
    next(peer).await
}

async fn compact(peer: &mut Peer, change: impl Fn(&mut CompactRequest)) -> (Vec<i64>, Status) {
    let mut request = captured_frame("overtaken_compact.request").message().unwrap();
    change(&mut request);
    let answer = exchange(peer, Frame::request(1, "compact", &request)).await;
    let response: CompactResponse = answer.message().unwrap();
    (response.failed_tablets, response.status.unwrap())
}

#[tokio::test]
async fn bad_framing_closes_that_connection_only() {
    let (_lake, address) = start(Duration::ZERO).await;
    let mut bystander = connect(&address).await;
    let torn = encode(captured_frame("success.request"))[..30].to_vec();
    let cases: [(&[u8], bool); 6] = [
        (b"POST / HTTP/1.1\r\n\r\n", false),
        (b"PRPC\x04\0\0\x01\0\0\0\0", false),
        (b"PRPC\0\0\0\x01\0\0\0\x02", false),
        (b"PRPC\0\0\0\x01\0\0\0\x01\xff", false),
        (&encode(captured_frame("success.response")), false),
        (&torn, true),
    ];
    for (bytes, hang_up) in cases {
        let mut stream = TcpStream::connect(&address).await.unwrap();
        stream.write_all(bytes).await.unwrap();
        if hang_up {
            stream.shutdown().await.unwrap();
        }
        let closed = tokio::time::timeout(crate::WAIT_LIMIT, stream.read(&mut [0])).await.unwrap();
        assert_eq!(closed.unwrap_or(0), 0);
        let answer = exchange(&mut bystander, captured_frame("abort.request")).await;
        let status = answer.message::<AbortCompactionResponse>().unwrap().status.unwrap();
        assert_eq!(status.status_code, Status::NOT_FOUND);
    }
}

#[tokio::test]
async fn bad_calls_get_the_error_codes_that_brpc_gives() {
    let (_lake, address) = start(Duration::ZERO).await;
    let mut peer = connect(&address).await;
    for call in ["unknown_service", "unknown_method", "server_error"] {
        let ours = exchange(&mut peer, captured_frame(&format!("{call}.request"))).await.meta;
        let theirs = captured_frame(&format!("{call}.response")).meta;
        assert_eq!(ours.correlation_id, theirs.correlation_id);
        assert_eq!(ours.response.unwrap().error_code, theirs.response.unwrap().error_code);
    }
    let garbled = Frame { payload: vec![0xff].into(), ..captured_frame("success.request") };
    assert_eq!(exchange(&mut peer, garbled).await.meta.response.unwrap().error_code, Some(1003));
}

#[tokio::test]
async fn an_abort_overtakes_its_compaction_which_then_answers_too() {
    let (_lake, address) = start(Duration::from_secs(3_600)).await;
    let mut peer = connect(&address).await;
    peer.send(captured_frame("overtaken_compact.request")).await.unwrap();
    assert_eq!(
        exchange(&mut peer, captured_frame("abort.request")).await,
        captured_frame("abort.response")
    );
    let response: CompactResponse = next(&mut peer).await.message().unwrap();
    assert_eq!(response.failed_tablets, [10001, 10002, 10003]);
    assert_eq!(response.status.unwrap().status_code, Status::ABORTED);

    let (failed, status) = compact(&mut peer, |request| request.timeout_ms = Some(1)).await;
    assert_eq!((failed.len(), status.status_code), (3, Status::ABORTED));
}

#[tokio::test]
async fn a_failing_write_fails_its_tablet_and_with_partial_success_no_other() {
    let (lake, address) = start(Duration::ZERO).await;
    let mut peer = connect(&address).await;
    let (failed, status) = compact(&mut peer, |request| request.version = Some(11)).await;
    assert_eq!(failed.len(), 3);
    assert!(status.error().unwrap().contains("reads version 12, not 11"));

    fs::create_dir(lake.path().join("data/507/10002.seg")).unwrap();
    let (failed, status) =
        compact(&mut peer, |request| request.allow_partial_success = Some(true)).await;
    assert_eq!((failed, status.status_code), (vec![10002], Status::IO_ERROR));
    assert!(status.error_msgs[0].contains("10002.seg"));
    assert_eq!(fs::read_dir(lake.path().join("data/507")).unwrap().count(), 4);
}

#[tokio::test]
async fn half_a_frame_is_given_up_but_an_idle_connection_stays() {
    let (_lake, address) = start(Duration::ZERO).await;
    let mut idle = connect(&address).await;
    let mut stream = TcpStream::connect(&address).await.unwrap();
    stream.write_all(&encode(captured_frame("success.request"))[..30]).await.unwrap();
    tokio::time::pause();
    let closed = tokio::time::timeout(Duration::from_secs(60), stream.read(&mut [0])).await;
    assert_eq!(closed.unwrap().unwrap_or(0), 0);
    tokio::time::resume();
    assert!(exchange(&mut idle, captured_frame("abort.request")).await.meta.response.is_some());
}
