//! The reading of one file, from its first token to its last.

use super::expand::Stack;
use super::groups::Chain;
use super::lexer::{Gap, Kind, Lexed, Lexeme, scan};
use super::limits::{Limit, Limited, MAX_EXPANSION_TOKENS, MAX_UNIT_TOKENS, OverLimit};
use super::macros::Macro;
use super::run::Run;
use super::search::Found;
use super::source_map::Chunk;
use super::table::Interest;
use super::token::Token;
use super::writer::Writer;
use gpulint_base::{Location, SourceFile};
use smol_str::SmolStr;
use std::borrow::Cow;
use std::num::NonZeroU32;
use std::sync::Arc;

/// Made text counts towards the limits as one token for this many bytes.
const BYTES_PER_TOKEN: usize = 8;
/// The record that a directive leaves counts as this many.
const TOKENS_PER_DIRECTIVE: usize = 8;

pub(super) struct Reader<'r, 'u> {
    pub run: &'r mut Run<'u>,
    pub file: &'r Arc<SourceFile>,
    /// The include folder that the file was found in.
    pub folder: Option<usize>,
    pub lexed: &'r Lexed,
    /// The index of the next lexeme.
    pub at: usize,
    pub chains: Vec<Chain>,
    pub stack: Stack,
    pub writer: Writer,
    /// While a condition is read: the names that it has tested.
    pub tested: Option<Vec<SmolStr>>,
    /// Texts that are written nowhere: pasted, stringized or spliced.
    made: Vec<SmolStr>,
    /// The lexeme that the present expansion began with, and the work done before it.
    outermost: (usize, usize),
}

pub(super) struct Directive<'r> {
    /// The index of its `#`.
    pub hash: usize,
    pub name: Cow<'r, str>,
    pub operands: &'r [Lexeme],
}

impl<'r, 'u> Reader<'r, 'u> {
    pub fn read(run: &'r mut Run<'u>, found: &'r Found, lexed: &'r Lexed) -> Limited<()> {
        let chunk = Chunk::new(&found.file, run.depth == 0);
        let mut reader = Self {
            writer: Writer::new(chunk, run.output.offset()),
            outermost: (0, run.work),
            run,
            file: &found.file,
            folder: found.folder,
            lexed,
            at: 0,
            chains: Vec::new(),
            stack: Stack::default(),
            tested: None,
            made: Vec::new(),
        };
        reader.read_all()
    }

    fn read_all(&mut self) -> Limited<()> {
        while let Some(token) = self.next_expanded()? {
            if token.kind == Kind::Identifier && self.text(&token) == "_Pragma" {
                self.pragma_operator(token)?;
            } else {
                self.write(token)?;
            }
        }
        while !self.chains.is_empty() {
            self.close_chain();
        }
        self.end_chunk();
        Ok(())
    }

    /// The file's next token, after carrying out the directives before it.
    pub fn next_in_file(&mut self) -> Limited<Option<Token>> {
        while let Some(&lexeme) = self.lexed.lexemes.get(self.at) {
            if !self.stack.is_in_arguments {
                self.outermost = (self.at, self.run.work);
            }
            if !lexeme.starts_directive() {
                self.at += 1;
                self.spend(1)?;
                return Ok(Some(self.load(lexeme)));
            }
            let (hash, end) = (self.at, self.lexed.line_end(self.at));
            let name = self.lexed.directive_name(hash, self.file.text());
            // No argument list goes on into another file, so this one was left unclosed.
            if self.stack.is_in_arguments && name.starts_with("include") {
                break;
            }
            self.at = end;
            let bytes = (self.lexed.lexemes[end - 1].end - lexeme.start) as usize;
            self.spend(TOKENS_PER_DIRECTIVE + end - hash + bytes / BYTES_PER_TOKEN)?;
            let operands = &self.lexed.lexemes[end.min(hash + 2)..end];
            self.carry_out(&Directive { hash, name, operands })?;
        }
        Ok(None)
    }

    fn load(&mut self, lexeme: Lexeme) -> Token {
        let token = Token::new(lexeme);
        if lexeme.is_spliced {
            self.with_text(token, &lexeme.text(self.file.text()))
        } else {
            token
        }
    }

    pub fn load_line(&mut self, line: &[Lexeme]) -> Vec<Token> {
        line.iter().map(|&lexeme| self.load(lexeme)).collect()
    }

    /// A token at the same place, with other text. The text is not empty.
    pub fn with_text(&mut self, token: Token, text: &str) -> Token {
        let kind = scan(text.as_bytes(), 0).0;
        self.run.work += text.len() / BYTES_PER_TOKEN;
        self.made.push(text.into());
        let made = NonZeroU32::new(self.made.len() as u32);
        Token { kind, made, is_painted: false, is_line_number: false, ..token }
    }

    pub fn text(&self, token: &Token) -> &str {
        text_of(token, &self.made, &self.writer.chunk)
    }

    /// The macro that an identifier names.
    pub fn macro_of(&mut self, token: &Token, interest: Interest) -> Option<&Arc<Macro>> {
        self.run.table.read(text_of(token, &self.made, &self.writer.chunk), interest)
    }

    /// The tokens' text, with a space wherever there was a gap.
    pub fn spell(&self, tokens: &[Token]) -> String {
        let mut text = String::new();
        for token in tokens {
            if token.gap != Gap::None && !text.is_empty() {
                text.push(' ');
            }
            text.push_str(self.text(token));
        }
        text
    }

    /// Counts the cost of joining the tokens' text, before it is joined.
    pub fn spend_on_text(&mut self, tokens: &[Token]) -> Limited<()> {
        let bytes: usize = tokens.iter().map(|token| self.text(token).len()).sum();
        self.spend(tokens.len() + bytes / BYTES_PER_TOKEN)
    }

    pub fn write(&mut self, token: Token) -> Limited<()> {
        let made = token.made.map(|index| self.made[index.get() as usize - 1].as_str());
        let written = self.writer.write(&token, made, &mut self.run.output.text);
        written.map_err(|limit| self.over(limit))
    }

    /// Files what has been written so far, before another file adds to the output.
    pub fn end_chunk(&mut self) {
        self.writer.end_chunk(&mut self.run.output);
        self.made.clear();
    }

    pub fn spend(&mut self, tokens: usize) -> Limited<()> {
        self.run.work += tokens;
        if self.run.work > MAX_UNIT_TOKENS {
            Err(self.over(Limit::UnitTokens))
        } else if self.run.work - self.outermost.1 > MAX_EXPANSION_TOKENS {
            Err(self.over(Limit::ExpansionTokens))
        } else {
            Ok(())
        }
    }

    #[cold]
    pub fn over(&self, limit: Limit) -> Box<OverLimit> {
        let lexeme = self.lexed.lexemes[self.outermost.0];
        let location = Location::new(self.file, lexeme.start as usize..lexeme.end as usize);
        Box::new(OverLimit { limit, location })
    }

    /// The whole directive, from its `#`.
    pub fn directive_location(&self, directive: &Directive) -> Location {
        let lexemes = &self.lexed.lexemes;
        let last = lexemes[self.lexed.line_end(directive.hash) - 1];
        Location::new(self.file, lexemes[directive.hash].start as usize..last.end as usize)
    }

    pub fn operands_location(&self, directive: &Directive) -> Location {
        let whole = self.directive_location(directive).range;
        let start = directive.operands.first().map_or(whole.start, |first| first.start as usize);
        Location::new(self.file, start..whole.end)
    }
}

fn text_of<'t>(token: &Token, made: &'t [SmolStr], chunk: &'t Chunk) -> &'t str {
    match token.made {
        Some(index) => &made[index.get() as usize - 1],
        None => &chunk.source_of(token.origin).text()[token.start as usize..token.end as usize],
    }
}
