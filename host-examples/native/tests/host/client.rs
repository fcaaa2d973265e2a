//! The brpc client, against a node that the test plays by hand.

use crate::WAIT_LIMIT;
use crate::codec::{captured_frame, encode};
use futures_util::{SinkExt, StreamExt};
use lakepress_native::brpc::messages::{CompactRequest, CompactResponse};
use lakepress_native::brpc::{CallError, Client, Codec, Frame};
use std::time::Duration;
use tokio::io::AsyncWriteExt;
use tokio::join;
use tokio::net::{TcpListener, TcpStream};
use tokio_util::codec::Framed;

pub type Peer = Framed<TcpStream, Codec>;

async fn pair() -> (Client, TcpListener) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    (Client::new(listener.local_addr().unwrap().to_string()), listener)
}

pub async fn accept(listener: &TcpListener) -> Peer {
    Framed::new(listener.accept().await.unwrap().0, Codec::default())
}

pub async fn next(peer: &mut Peer) -> Frame {
    peer.next().await.unwrap().unwrap()
}

/// An answer that shows which call it belongs to.
fn echo(request: &Frame) -> Frame {
    let failed_tablets = request.message::<CompactRequest>().unwrap().tablet_ids;
    Frame::response(
        request.meta.correlation_id(),
        &CompactResponse { failed_tablets, ..Default::default() },
    )
}

async fn call(client: &Client, tablet: i64, deadline: Duration) -> Result<Vec<i64>, CallError> {
    let request = CompactRequest { tablet_ids: vec![tablet], ..Default::default() };
    Ok(client.compact(&request, deadline).await?.failed_tablets)
}

#[tokio::test]
async fn many_calls_share_a_connection_and_are_answered_in_any_order() {
    let (client, listener) = pair().await;
    let calls =
        futures_util::future::join_all((0..500).map(|tablet| call(&client, tablet, WAIT_LIMIT)));
    let node = async {
        let mut peer = accept(&listener).await;
        let requests: Vec<_> = (&mut peer).take(500).collect().await;
        for request in requests.into_iter().rev() {
            peer.send(echo(&request.unwrap())).await.unwrap();
        }
    };
    assert_eq!(join!(calls, node).0, Vec::from_iter((0..500).map(|tablet| Ok(vec![tablet]))));
}

#[tokio::test]
async fn a_call_times_out_and_its_late_answer_goes_to_nobody() {
    let (client, listener) = pair().await;
    let (first, (mut peer, late)) = join!(call(&client, 1, WAIT_LIMIT), async {
        let mut peer = accept(&listener).await;
        let request = next(&mut peer).await;
        tokio::time::pause();
        tokio::time::advance(WAIT_LIMIT * 2).await;
        tokio::time::resume();
        (peer, echo(&request))
    });
    assert_eq!(first, Err(CallError::TimedOut));
    let node = async {
        let request = next(&mut peer).await;
        peer.send(late).await.unwrap();
        peer.send(echo(&request)).await.unwrap();
    };
    assert_eq!(join!(call(&client, 2, WAIT_LIMIT), node).0, Ok(vec![2]));
}

#[tokio::test]
async fn a_broken_stream_fails_every_pending_call_and_the_next_call_reconnects() {
    let (client, listener) = pair().await;
    let torn = encode(captured_frame("success.response"))[..20].to_vec();
    let cases: [(&[u8], bool); 4] = [
        (b"HTTP/1.1 400", false),
        (b"PRPC\x7f\xff\xff\xff\0\0\0\0", false),
        (&torn, true),
        (b"", true),
    ];
    for (bytes, hang_up) in cases {
        let node = async {
            let mut peer = accept(&listener).await;
            next(&mut peer).await;
            next(&mut peer).await;
            peer.get_mut().write_all(bytes).await.unwrap();
            (!hang_up).then_some(peer)
        };
        let (one, two, _peer) =
            join!(call(&client, 1, WAIT_LIMIT), call(&client, 2, WAIT_LIMIT), node);
        assert!(
            matches!((&one, &two), (Err(CallError::Connection(_)), Err(CallError::Connection(_)))),
            "{one:?}"
        );
    }
    let node = async {
        let mut peer = accept(&listener).await;
        let request = next(&mut peer).await;
        peer.send(echo(&request)).await.unwrap();
    };
    assert_eq!(join!(call(&client, 3, WAIT_LIMIT), node).0, Ok(vec![3]));
}

#[tokio::test]
async fn a_refusal_or_an_unreadable_answer_fails_only_its_own_call() {
    let (client, listener) = pair().await;
    let node = async {
        let mut peer = accept(&listener).await;
        let mut snappy = captured_frame("success.response");
        snappy.meta.compress_type = Some(1);
        for mut answer in
            [captured_frame("overload.response"), snappy, captured_frame("gzip.response")]
        {
            answer.meta.correlation_id = next(&mut peer).await.meta.correlation_id;
            peer.send(answer).await.unwrap();
        }
    };
    let calls = async {
        assert!(matches!(call(&client, 1, WAIT_LIMIT).await, Err(CallError::Refused(2004, _))));
        assert!(matches!(call(&client, 2, WAIT_LIMIT).await, Err(CallError::Undecodable(_))));
        assert_eq!(call(&client, 3, WAIT_LIMIT).await, Ok(vec![]));
    };
    join!(calls, node);
}
