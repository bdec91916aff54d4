//! A file's bytes as text, and edits to that text as edits to the bytes.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use gpulint_base::{Edit, ReadError};

/// UTF-8, or what a byte-order mark says. Any other byte, as in a Latin-1 comment, becomes U+FFFD.
pub fn decode(bytes: &[u8]) -> Result<String, ReadError> {
    let (text, ..) = UTF_8.decode(bytes);
    if text.contains('\0') { Err(ReadError::Binary) } else { Ok(text.into_owned()) }
}

/// Applies edits, in order and apart, that were made against `decode(bytes)`. Every byte outside
/// them is kept, also those that did not decode.
pub fn splice(bytes: &[u8], edits: &[Edit]) -> Vec<u8> {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    let mut cursor =
        Cursor { widths: widths(&bytes[mark..], encoding), in_text: 0, in_bytes: mark };
    let mut output = Vec::with_capacity(bytes.len());
    let mut copied = 0;
    for edit in edits {
        output.extend(&bytes[copied..cursor.advance_to(edit.location.range.start)]);
        output.extend(encode(&edit.text, encoding));
        copied = cursor.advance_to(edit.location.range.end).min(bytes.len());
    }
    output.extend(&bytes[copied..]);
    output
}

/// How long each character is in the text, and in the bytes.
type Widths<'a> = Box<dyn Iterator<Item = (usize, usize)> + 'a>;

struct Cursor<'a> {
    widths: Widths<'a>,
    in_text: usize,
    in_bytes: usize,
}

impl Cursor<'_> {
    fn advance_to(&mut self, offset: usize) -> usize {
        while self.in_text < offset
            && let Some((in_text, in_bytes)) = self.widths.next()
        {
            self.in_text += in_text;
            self.in_bytes += in_bytes;
        }
        self.in_bytes
    }
}

fn widths<'a>(bytes: &'a [u8], encoding: &'static Encoding) -> Widths<'a> {
    const REPLACEMENT: usize = char::REPLACEMENT_CHARACTER.len_utf8();
    if encoding == UTF_8 {
        return Box::new(bytes.utf8_chunks().flat_map(|chunk| {
            let invalid = Some((REPLACEMENT, chunk.invalid().len())).filter(|width| width.1 > 0);
            chunk.valid().chars().map(|c| (c.len_utf8(), c.len_utf8())).chain(invalid)
        }));
    }
    let unit = if encoding == UTF_16BE { u16::from_be_bytes } else { u16::from_le_bytes };
    let characters = char::decode_utf16(bytes.as_chunks().0.iter().copied().map(unit));
    Box::new(characters.map(|c| c.map_or((REPLACEMENT, 2), |c| (c.len_utf8(), 2 * c.len_utf16()))))
}

fn encode(text: &str, encoding: &'static Encoding) -> Vec<u8> {
    if encoding == UTF_16LE {
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    } else if encoding == UTF_16BE {
        text.encode_utf16().flat_map(u16::to_be_bytes).collect()
    } else {
        text.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use gpulint_base::{Location, SourceFile};

    fn replace(bytes: &[u8], old: &str, new: &str) -> Vec<u8> {
        let file = SourceFile::new("k.cl", decode(bytes).unwrap());
        let edit = |(at, _)| Edit::new(Location::new(&file, at..at + old.len()), new);
        splice(bytes, &file.text().match_indices(old).map(edit).collect::<Vec<_>>())
    }

    #[test]
    fn bytes_that_are_not_utf8_survive_an_edit() {
        let before = b"/* caf\xe9 \xe9\xa9 \xf0\x9f */ 1.0; /* \xb5 */ 1.0 \xe9";
        let after = b"/* caf\xe9 \xe9\xa9 \xf0\x9f */ 1.0f; /* \xb5 */ 1.0f \xe9";
        assert_eq!(replace(before, "1.0", "1.0f"), after);
    }

    #[test]
    fn an_edit_is_written_in_the_files_own_encoding() {
        for encoding in [UTF_8, UTF_16LE, UTF_16BE] {
            let before = encode("\u{feff}x // 🙂é\r\nx", encoding);
            let after = encode("\u{feff}é\r\ny // 🙂é\r\né\r\ny", encoding);
            assert_eq!(replace(&before, "x", "é\ny"), after);
        }
    }

    #[test]
    fn binary_data_is_refused() {
        assert_eq!(decode(b"\x7fELF\x02\x01\0\0"), Err(ReadError::Binary));
    }
}
