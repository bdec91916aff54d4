//! Makes valid Unicode of what an editor sends.
//!
//! Each replacement is as wide as what it replaces, so the editor's later columns still fit.

const ESCAPE_BYTES: usize = r"\ufffd".len();

/// A message's body, with U+FFFD for each lone surrogate and `?` for each stray byte.
pub fn decode(mut body: Vec<u8>) -> String {
    let mut at = 0;
    while let Some(found) = body.get(at..).and_then(|rest| memchr::memchr2(b'\\', 0xed, rest)) {
        at += found + replace_lone_surrogate(&mut body[at + found..]);
    }
    let chunks = body.utf8_chunks();
    chunks.fold(String::new(), |text, it| text + it.valid() + &"?".repeat(it.invalid().len()))
}

/// Looks at the start of `rest`, and returns how many bytes that settles.
fn replace_lone_surrogate(rest: &mut [u8]) -> usize {
    let replacement = match (escaped_unit(rest), rest.get(ESCAPE_BYTES..).and_then(escaped_unit)) {
        (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => return 2 * ESCAPE_BYTES,
        (Some(0xd800..=0xdfff), _) => r"\ufffd",
        _ => match rest {
            [0xed, 0xa0..=0xbf, 0x80..=0xbf, ..] => "\u{fffd}",
            [b'\\', ..] => return 2,
            _ => return 1,
        },
    };
    rest[..replacement.len()].copy_from_slice(replacement.as_bytes());
    replacement.len()
}

fn escaped_unit(bytes: &[u8]) -> Option<u16> {
    let digits = bytes.get(..ESCAPE_BYTES)?.strip_prefix(br"\u")?;
    u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn only_what_is_not_unicode_is_replaced() {
        let escapes = br"\ud83d\ude42 \\ud83d \ud83d \ude42\uD83D\ud83d\ude42 \";
        assert_eq!(
            decode(escapes.into()),
            r"\ud83d\ude42 \\ud83d \ufffd \ufffd\ufffd\ud83d\ude42 \"
        );
        assert_eq!(decode(b"\xed\xa0\xbd \xed\x9f\xbf caf\xe9".into()), "\u{fffd} \u{d7ff} caf?");
    }
}
