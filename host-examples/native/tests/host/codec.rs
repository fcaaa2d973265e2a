//! Frames recorded between a real brpc client and server, and bytes that are no frames at all.

use bytes::BytesMut;
use lakepress_core::{NodeId, Start, TabletId, Task, TxnId, Version};
use lakepress_native::brpc::messages::*;
use lakepress_native::brpc::{Codec, Frame, MAX_BODY_BYTES};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use prost::Message;
use serde_json::{Value, json};
use std::io::Write;
use tokio_util::codec::{Decoder, Encoder};

fn captured() -> Vec<Value> {
    serde_json::from_str(include_str!("../data/frames.json")).unwrap()
}

fn unhex(hex: &Value) -> Vec<u8> {
    let hex = hex.as_str().unwrap();
    (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
}

pub fn captured_frame(name: &str) -> Frame {
    let case = captured().into_iter().find(|case| case["name"] == name).unwrap();
    Codec::default().decode(&mut unhex(&case["hex"])[..].into()).unwrap().unwrap()
}

pub fn encode(frame: Frame) -> Vec<u8> {
    let mut bytes = BytesMut::new();
    Codec::default().encode(frame, &mut bytes).unwrap();
    bytes.into()
}

/// The fields that are on the wire, as the captures list them.
fn present(value: Value) -> Value {
    match value {
        Value::Object(fields) => fields
            .into_iter()
            .filter(|(_, value)| !value.is_null() && *value != json!([]))
            .map(|(key, value)| (key, present(value)))
            .collect(),
        Value::Array(items) => items.into_iter().map(present).collect(),
        other => other,
    }
}

fn message<M: Message + Default + serde::Serialize>(frame: &Frame) -> Value {
    present(json!(frame.message::<M>().unwrap()))
}

#[test]
fn all_26_captured_frames_decode_to_their_stated_fields() {
    let cases = captured();
    assert_eq!(cases.len(), 26);
    for mut case in cases {
        let (name, bytes) = (case["name"].clone(), unhex(&case["hex"]));
        let mut rest = BytesMut::from(&bytes[..]);
        let frame = Codec::default().decode(&mut rest).unwrap().unwrap();
        let stated = &mut case["decoded"];
        if let Some(opaque) = stated.pointer_mut("/message/encryption_meta") {
            *opaque = json!(unhex(opaque));
        }
        let decoded = match stated["message_type"].as_str() {
            Some("CompactRequest") => message::<CompactRequest>(&frame),
            Some("CompactResponse") => message::<CompactResponse>(&frame),
            Some("AbortCompactionRequest") => message::<AbortCompactionRequest>(&frame),
            Some("AbortCompactionResponse") => message::<AbortCompactionResponse>(&frame),
            _ => json!((!frame.payload.is_empty()).then_some("a payload")),
        };
        assert_eq!(decoded, stated["message"], "{name}");
        assert_eq!(present(json!(frame.meta)), stated["meta"], "{name}");
        assert_eq!(frame.meta.encoded_len(), stated["meta_size"], "{name}");
        assert_eq!(frame.meta.encoded_len() + frame.payload.len(), stated["body_size"], "{name}");
        let attachment =
            &frame.payload[frame.payload.len() - frame.meta.attachment_size() as usize..];
        assert_eq!(attachment, unhex(&stated["attachment_hex"]), "{name}");
        assert!(rest.is_empty(), "{name}");
        assert_eq!(encode(frame), bytes, "{name}");
    }
}

#[test]
fn our_requests_are_the_captured_bytes() {
    let ours = [
        "success",
        "large_ids",
        "many_tablets",
        "overtaken_compact",
        "v35_partial_success",
        "abort",
    ];
    for name in ours.map(|call| format!("{call}.request")) {
        let case = captured().into_iter().find(|case| case["name"] == name).unwrap();
        let id = case["decoded"]["meta"]["correlation_id"].as_i64().unwrap();
        let stated = &case["decoded"]["message"];
        let frame = if let Some(tablets) = stated["tablet_ids"].as_array() {
            let mut start = Start::default();
            start.version = Version(stated["version"].as_u64().unwrap());
            start.task_timeout_ms = 86_400_000;
            start.allow_partial = stated["allow_partial_success"] == true;
            start.force_base = stated["force_base_compaction"] == true;
            let tablets = tablets.iter().map(|id| TabletId(id.as_u64().unwrap())).collect();
            let txn = TxnId(stated["txn_id"].as_u64().unwrap());
            let mut request = CompactRequest::of_task(txn, &start, &Task::new(NodeId(1), tablets));
            request.encryption_meta = stated.get("encryption_meta").map(unhex);
            Frame::request(id, "compact", &request)
        } else {
            let request = AbortCompactionRequest { txn_id: stated["txn_id"].as_i64() };
            Frame::request(id, "abort_compaction", &request)
        };
        assert_eq!(encode(frame), unhex(&case["hex"]), "{name}");
    }
}

#[test]
fn packed_integers_and_unknown_fields_are_accepted() {
    let mut frame = captured_frame("success.response");
    frame.payload = vec![0x0a, 2, 5, 6, 0x10, 9].into();
    assert_eq!(frame.message::<CompactResponse>().unwrap().failed_tablets, [5, 6]);
}

#[test]
fn a_message_is_refused_for_its_compression_its_attachment_or_its_inflated_size() {
    let refusal = |change: &dyn Fn(&mut Frame)| {
        let mut frame = captured_frame("success.response");
        change(&mut frame);
        frame.message::<CompactResponse>().unwrap_err().to_string()
    };
    assert!(refusal(&|frame| frame.meta.compress_type = Some(1)).contains("not supported"));
    assert!(refusal(&|frame| frame.meta.attachment_size = Some(5)).contains("attachment"));
    assert!(refusal(&|frame| frame.meta.attachment_size = Some(-1)).contains("attachment"));

    // A flushed block of zeros can be repeated, which saves compressing them all.
    let mut zeros = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    let mut block = || {
        zeros.write_all(&vec![0; 1 << 20]).and_then(|()| zeros.flush()).unwrap();
        std::mem::take(zeros.get_mut())
    };
    let bomb = [block(), block().repeat(MAX_BODY_BYTES >> 20)].concat();
    let inflated = refusal(&|frame| {
        (frame.meta.compress_type, frame.payload) = (Some(3), bomb.clone().into());
    });
    assert!(inflated.contains("exceed the limit"), "{inflated}");
}

/// The frames up to the first error, and whether there was one.
fn feed(bytes: &[u8], pieces: &[usize]) -> (Vec<Frame>, bool) {
    let (mut frames, mut buffer, mut rest) = (Vec::new(), BytesMut::new(), bytes);
    for length in pieces.iter().cycle() {
        let (piece, later) = rest.split_at(rest.len().min(*length));
        buffer.extend_from_slice(piece);
        assert!(buffer.capacity() <= 4 * bytes.len() + 64, "a claimed length was reserved");
        loop {
            match Codec::default().decode(&mut buffer) {
                Ok(Some(frame)) => frames.push(frame),
                Ok(None) => break,
                Err(_) => return (frames, true),
            }
        }
        rest = later;
        if rest.is_empty() {
            break;
        }
    }
    (frames, false)
}

fn whole_frame() -> impl Strategy<Value = Vec<u8>> + Clone {
    prop::sample::select(captured().iter().map(|case| unhex(&case["hex"])).collect::<Vec<_>>())
}

fn any_part() -> impl Strategy<Value = Vec<u8>> {
    let noise = || prop::collection::vec(any::<u8>(), 0..60);
    let changed = (whole_frame(), any::<prop::sample::Index>(), any::<u8>(), any::<bool>());
    prop_oneof![
        3 => whole_frame(),
        3 => changed.prop_map(|(mut bytes, at, byte, cut)| {
            let at = at.index(bytes.len());
            if cut { bytes.truncate(at) } else { bytes[at] = byte }
            bytes
        }),
        1 => noise(),
        1 => noise().prop_map(|noise| [b"PRPC".into(), noise].concat()),
    ]
}

proptest! {
    #![proptest_config(Config {
        cases: 2_000,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn any_bytes_give_the_same_result_in_any_pieces(
        parts in prop::collection::vec(any_part(), 1..6),
        pieces in prop::collection::vec(1..80_usize, 1..8),
    ) {
        let bytes = parts.concat();
        let (frames, failed) = feed(&bytes, &pieces);
        for frame in &frames {
            let _ = (frame.message::<CompactRequest>(), frame.message::<CompactResponse>());
        }
        prop_assert_eq!((frames, failed), feed(&bytes, &[usize::MAX]));
    }

    #[test]
    fn whole_frames_all_come_out_in_any_pieces(
        parts in prop::collection::vec(whole_frame(), 1..6),
        pieces in prop::collection::vec(1..80_usize, 1..8),
    ) {
        let (frames, failed) = feed(&parts.concat(), &pieces);
        prop_assert_eq!((frames.into_iter().map(encode).collect(), failed), (parts, false));
    }
}
