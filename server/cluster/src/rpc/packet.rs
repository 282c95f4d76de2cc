//! The format of the NATS messages that carry an RPC stream, and of their subjects.
//!
//! A packet goes to the subject of the receiving end, and has that of the sending end as its reply subject.

use async_nats::Subject;
use bytes::{Buf, BufMut, Bytes};

/// The first byte of a packet.
pub(super) mod kind {
    /// Carries the first message of a stream.
    pub const OPEN: u8 = 1;
    /// Carries a later message.
    pub const DATA: u8 = 2;
    /// Carries no message, but moves the window and shows that the sender is alive. After the header it has the count
    /// of the messages that the sender has received, unless that is of the first release.
    pub const ACK: u8 = 3;
    /// Ends the stream. It may lack the rest of the header.
    pub const CLOSE: u8 = 4;
}

const HEADER_BYTES: usize = 9;

/// The start of a packet. Both counts wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Header {
    pub kind: u8,
    /// How many messages the sender has sent before this packet.
    pub sent: u32,
    /// How many of the receiver's messages the sender has read.
    pub read: u32,
}

impl Header {
    /// A packet of this header, followed by `parts`.
    pub fn encode(self, parts: &[&[u8]]) -> Bytes {
        let mut packet = Vec::with_capacity(HEADER_BYTES + parts.iter().map(|part| part.len()).sum::<usize>());
        packet.push(self.kind);
        packet.put_u32_le(self.sent);
        packet.put_u32_le(self.read);
        for part in parts {
            packet.put_slice(part);
        }
        packet.into()
    }

    /// Takes the header off the front of a packet.
    pub fn decode(packet: &mut Bytes) -> Option<Self> {
        Some(Self {
            kind: packet.try_get_u8().ok()?,
            sent: packet.try_get_u32_le().ok()?,
            read: packet.try_get_u32_le().ok()?,
        })
    }
}

/// One end of a stream. Both ends have the same stream id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Address {
    pub process: u64,
    pub stream_id: u64,
}

impl Address {
    pub fn subject(self) -> Subject {
        format!("spritecast.node.{:x}.{:x}", self.process, self.stream_id).into()
    }

    /// The subject that matches all the ends of one process.
    pub fn wildcard(process: u64) -> String {
        format!("spritecast.node.{process:x}.*")
    }

    pub fn parse(subject: &str) -> Option<Self> {
        let mut numbers = subject.rsplit('.').map(|token| u64::from_str_radix(token, 16).ok());
        let stream_id = numbers.next()??;
        Some(Self { process: numbers.next()??, stream_id })
    }
}

/// A packet that waits to be published.
pub(super) struct Outgoing {
    pub to: Subject,
    pub from: Subject,
    pub packet: Bytes,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn subjects_are_as_released() {
        let address = Address { process: 0xab, stream_id: 0x1f };
        assert_eq!(address.subject().as_str(), "spritecast.node.ab.1f");
        assert_eq!(Address::parse("spritecast.node.ab.1f"), Some(address));
        assert_eq!(Address::wildcard(0xab), "spritecast.node.ab.*");
    }
}
