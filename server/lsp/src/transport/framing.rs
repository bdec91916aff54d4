//! Cuts standard input into messages, and finds the next one after a damaged one.

use super::unicode;
use std::io::{self, BufRead, Read};

/// Room for the largest file that is checked, with every character escaped.
const MAX_MESSAGE_BYTES: u64 = 8 * gpulint_base::MAX_FILE_BYTES;
const MAX_HEADER_LINE_BYTES: usize = 1024;
const LENGTH_HEADER: &str = "content-length:";

#[derive(Debug, PartialEq, Eq)]
pub enum Frame {
    Body(String),
    /// Why the bytes up to the next header are no message.
    Damaged(String),
}

/// The next message, or `None` once the input has ended.
pub fn read_frame(input: &mut impl BufRead) -> io::Result<Option<Frame>> {
    let mut length = None;
    loop {
        let Some(line) = read_line_end(input)? else { return Ok(None) };
        // The header need not start its line: a damaged body before it has no line end.
        if let Some((_, value)) = line.to_ascii_lowercase().rsplit_once(LENGTH_HEADER) {
            length = Some(parse_length(value.trim()));
        } else if !line.trim().is_empty() {
            length.get_or_insert_with(|| Err("a message has no Content-Length header".into()));
        } else if let Some(length) = length {
            return match length {
                Ok(length) => read_body(input, length),
                Err(cause) => Ok(Some(Frame::Damaged(cause))),
            };
        }
    }
}

fn parse_length(value: &str) -> Result<u64, String> {
    match value.parse() {
        Ok(length @ ..=MAX_MESSAGE_BYTES) => Ok(length),
        Ok(_) => Err(format!("a message is over the limit of {} MiB", MAX_MESSAGE_BYTES >> 20)),
        Err(_) => Err(format!("Content-Length is `{value}`, which is not a number")),
    }
}

fn read_body(input: &mut impl BufRead, length: u64) -> io::Result<Option<Frame>> {
    let mut body = Vec::new();
    let is_whole = input.take(length).read_to_end(&mut body)? as u64 == length;
    Ok(is_whole.then(|| Frame::Body(unicode::decode(body))))
}

/// Reads a line of any length, and keeps as much of its end as a header can fill.
fn read_line_end(input: &mut impl BufRead) -> io::Result<Option<String>> {
    let mut line = Vec::new();
    while line.last() != Some(&b'\n') {
        line.drain(..line.len().saturating_sub(MAX_HEADER_LINE_BYTES));
        if input.take(64 << 10).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
    }
    Ok(Some(String::from_utf8_lossy(&line).into_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frames(input: &str) -> Vec<Result<String, ()>> {
        let mut input = input.as_bytes();
        let frames = std::iter::from_fn(|| read_frame(&mut input).unwrap());
        frames.map(|frame| if let Frame::Body(body) = frame { Ok(body) } else { Err(()) }).collect()
    }

    #[test]
    fn headers_come_in_any_order_and_case() {
        let input =
            "Content-Type: x\r\ncontent-length: 2\r\n\r\n{}\r\nContent-Length:1\r\nA: b\r\n\r\n1";
        assert_eq!(frames(input), [Ok("{}".into()), Ok("1".into())]);
    }

    #[test]
    fn the_message_after_a_damaged_one_is_found() {
        let long = format!("Content-Length: 99999999999\r\n\r\n{}", "x".repeat(200_000));
        for damaged in ["Content-Length: -1\r\n\r\n{\"a\":1}", "Hello: 1\r\n\r\n{}", &long] {
            let input = format!("{damaged}Content-Length: 2\r\n\r\n{{}}");
            assert_eq!(frames(&input), [Err(()), Ok("{}".into())]);
        }
    }

    #[test]
    fn a_body_that_is_cut_short_ends_the_input() {
        assert_eq!(frames("Content-Length: 9\r\n\r\n{}"), []);
    }
}
