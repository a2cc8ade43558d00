//! Tells a session's messages from the output around them.

use memchr::memmem;

#[derive(Debug, PartialEq)]
pub enum Piece {
    Output(Vec<u8>),
    Message(String),
}

/// Splits one stream. A message is a line that starts with a byte 1 and the session's mark.
pub struct Decoder {
    prefix: Vec<u8>,
    /// What may be the start of a message.
    held: Vec<u8>,
}

impl Decoder {
    pub fn new(mark: &str) -> Self {
        Self { prefix: format!("\x01{mark} ").into(), held: Vec::new() }
    }

    pub fn feed(&mut self, bytes: &[u8], mut emit: impl FnMut(Piece)) {
        self.held.extend_from_slice(bytes);
        loop {
            let found = memmem::find(&self.held, &self.prefix);
            let partial = || (1..self.prefix.len()).rfind(|length| self.held.ends_with(&self.prefix[..*length]));
            let rest = self.held.split_off(found.unwrap_or_else(|| self.held.len() - partial().unwrap_or(0)));
            let output = std::mem::replace(&mut self.held, rest);
            if !output.is_empty() {
                emit(Piece::Output(output));
            }
            let Some(end) = found.and_then(|_| memchr::memchr(b'\n', &self.held)) else { return };
            emit(Piece::Message(String::from_utf8_lossy(&self.held[self.prefix.len()..end]).into_owned()));
            self.held.drain(..=end);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stream_may_be_cut_anywhere() {
        let stream = b"a\x01ma\x01\x01mark end 0\nb\x01mark end\n";
        for size in 1..=stream.len() {
            let (mut decoder, mut seen) = (Decoder::new("mark"), Vec::new());
            for chunk in stream.chunks(size) {
                decoder.feed(chunk, |piece| match piece {
                    Piece::Output(bytes) => seen.extend(bytes),
                    Piece::Message(text) => seen.extend(format!("[{text}]").bytes()),
                });
            }
            assert_eq!(seen, b"a\x01ma\x01[end 0]b[end]", "in pieces of {size}");
        }
    }
}
