#![no_main]

#[path = "../checks/decoder.rs"]
mod decoder;

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};

const ZSTANDARD: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];

fuzz_target!(|stream: &[u8]| {
    decoder::check(stream);
});

// Few changes of compressed bytes get past Zstandard, and a change of length would spoil all later messages. So this
// changes one message at a time, in the uncompressed form that the format also allows.
fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    let mut messages: Vec<_> = decoder::messages(&data[..size]).map(Vec::from).collect();
    if messages.is_empty() || seed.is_multiple_of(16) {
        return fuzzer_mutate(data, size, most);
    }
    let index = (seed >> 8) as usize % messages.len();
    // A changed message is most often refused, and the input is quicker without those behind it.
    messages.truncate(index + 1 + (seed >> 4 & 3) as usize);
    let message = &mut messages[index];
    if let Some(start) = message.windows(4).position(|bytes| bytes == ZSTANDARD)
        && let Ok(content) = zstd::bulk::decompress(&message[start..], most)
    {
        message.splice(start.., content);
    }
    let (length, room) = (message.len(), message.len() + 16);
    message.resize(room, 0);
    let length = fuzzer_mutate(message, length, room);
    message.truncate(length);

    let length = |message: &[u8]| [0, 7, 14].map(|shift| (message.len() >> shift & 0x7f) as u8 | u8::from(shift < 14) << 7);
    let stream: Vec<_> = messages.iter().flat_map(|message| [&length(message)[..], message].concat()).take(most).collect();
    data[..stream.len()].copy_from_slice(&stream);
    stream.len()
});
