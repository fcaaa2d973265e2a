//! Frames: `PRPC`, two big-endian lengths, the envelope, the message and an attachment.

use super::SERVICE;
use super::messages::{RpcMeta, RpcRequestMeta, RpcResponseMeta};
use bytes::{Buf, BufMut, Bytes, BytesMut};
use flate2::read::{GzDecoder, ZlibDecoder};
use prost::Message;
use std::io::{self, Read};
use tokio_util::codec::{Decoder, Encoder};

/// The largest frame, and the largest message once it is decompressed. It is stock brpc's limit.
pub const MAX_BODY_BYTES: usize = 64 << 20;

const MAGIC: &[u8] = b"PRPC";
const HEADER_BYTES: usize = 12;
const UNCOMPRESSED: i32 = 0;
const GZIP: i32 = 2;
const ZLIB: i32 = 3;

/// One request or response.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    /// The envelope.
    pub meta: RpcMeta,
    /// The message, perhaps compressed, and then the attachment.
    pub payload: Bytes,
}

impl Frame {
    /// A call of one of `LakeService`'s methods.
    pub fn request(correlation_id: i64, method: &str, message: &impl Message) -> Self {
        let request = RpcRequestMeta {
            service_name: SERVICE.into(),
            method_name: method.into(),
            ..RpcRequestMeta::default()
        };
        let meta = RpcMeta { request: Some(request), ..envelope(correlation_id) };
        Self { meta, payload: message.encode_to_vec().into() }
    }

    /// The answer to a call.
    pub fn response(correlation_id: i64, message: &impl Message) -> Self {
        let response = RpcResponseMeta { error_code: Some(0), error_text: None };
        let meta = RpcMeta { response: Some(response), ..envelope(correlation_id) };
        Self { meta, payload: message.encode_to_vec().into() }
    }

    /// The refusal of a call, with one of brpc's error codes.
    pub fn error(correlation_id: i64, code: i32, text: impl Into<String>) -> Self {
        let response = RpcResponseMeta { error_code: Some(code), error_text: Some(text.into()) };
        let meta = RpcMeta { response: Some(response), ..envelope(correlation_id) };
        Self { meta, payload: Bytes::new() }
    }

    /// Decodes the message. A failure here spoils this call, but not the connection.
    pub fn message<M: Message + Default>(&self) -> io::Result<M> {
        let attachment = usize::try_from(self.meta.attachment_size()).ok();
        let length = attachment.and_then(|bytes| self.payload.len().checked_sub(bytes));
        let stored =
            &self.payload[..length.ok_or_else(|| invalid("the attachment exceeds the frame"))?];
        let decoded = match self.meta.compress_type() {
            UNCOMPRESSED => M::decode(stored),
            GZIP => M::decode(&*inflate(GzDecoder::new(stored))?),
            ZLIB => M::decode(&*inflate(ZlibDecoder::new(stored))?),
            other => return Err(invalid(format!("compression type {other} is not supported"))),
        };
        decoded.map_err(invalid)
    }
}

/// Cuts a byte stream into frames. After an error, close the connection: nothing marks where the
/// next frame starts.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Codec;

impl Decoder for Codec {
    type Item = Frame;
    type Error = io::Error;

    fn decode(&mut self, bytes: &mut BytesMut) -> io::Result<Option<Frame>> {
        if !MAGIC.starts_with(&bytes[..bytes.len().min(MAGIC.len())]) {
            return Err(invalid("the frame does not start with PRPC"));
        }
        let Some(mut lengths) = bytes.get(MAGIC.len()..HEADER_BYTES) else { return Ok(None) };
        let (body_bytes, meta_bytes) = (lengths.get_u32() as usize, lengths.get_u32() as usize);
        within_limit(body_bytes)?;
        if meta_bytes > body_bytes {
            return Err(invalid("the envelope exceeds the frame"));
        }
        // Nothing is reserved, so a peer that only claims a large frame costs no memory.
        if bytes.len() < HEADER_BYTES + body_bytes {
            return Ok(None);
        }
        bytes.advance(HEADER_BYTES);
        let mut payload = bytes.split_to(body_bytes).freeze();
        let meta = RpcMeta::decode(payload.split_to(meta_bytes)).map_err(invalid)?;
        Ok(Some(Frame { meta, payload }))
    }
}

impl Encoder<Frame> for Codec {
    type Error = io::Error;

    fn encode(&mut self, frame: Frame, bytes: &mut BytesMut) -> io::Result<()> {
        let meta = frame.meta.encode_to_vec();
        let body_bytes = meta.len() + frame.payload.len();
        within_limit(body_bytes)?;
        bytes.put_slice(MAGIC);
        bytes.put_u32(body_bytes as u32);
        bytes.put_u32(meta.len() as u32);
        bytes.put_slice(&meta);
        bytes.put(frame.payload);
        Ok(())
    }
}

/// brpc writes `compress_type` even when it is 0.
fn envelope(correlation_id: i64) -> RpcMeta {
    RpcMeta {
        compress_type: Some(UNCOMPRESSED),
        correlation_id: Some(correlation_id),
        ..RpcMeta::default()
    }
}

fn inflate(compressed: impl Read) -> io::Result<Vec<u8>> {
    let mut message = Vec::new();
    within_limit(compressed.take(MAX_BODY_BYTES as u64 + 1).read_to_end(&mut message)?)?;
    Ok(message)
}

fn within_limit(bytes: usize) -> io::Result<()> {
    if bytes > MAX_BODY_BYTES {
        return Err(invalid(format!("{bytes} bytes exceed the limit of {MAX_BODY_BYTES}")));
    }
    Ok(())
}

fn invalid(cause: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause.to_string())
}
