//! Fills in a macro's body: parameters, `#`, `##` and `__VA_OPT__`.

use super::lexer::{Gap, Kind, Lexeme, scan};
use super::limits::Limited;
use super::macros::{Macro, Piece, Role};
use super::reader::Reader;
use super::token::{Origin, Token};
use smallvec::SmallVec;
use std::ops::Range;

#[derive(Default)]
pub(super) struct Arguments {
    /// From `(` to `)`.
    pub tokens: Vec<Token>,
    pub ranges: SmallVec<[Range<usize>; 6]>,
    /// Each argument is expanded when it is first needed, and once.
    expanded: Vec<Option<Vec<Token>>>,
}

impl Arguments {
    fn written(&self, index: usize) -> &[Token] {
        &self.tokens[self.ranges[index].clone()]
    }
}

struct Filling<'a> {
    definition: &'a Macro,
    origin: Origin,
    arguments: &'a mut Arguments,
}

impl Filling<'_> {
    fn is_variadic_part(&self, piece: &Piece) -> bool {
        self.definition.is_variadic
            && piece.role == Role::Parameter(self.arguments.ranges.len() - 1)
    }

    /// The index after the operand that starts at `at`.
    fn operand_end(&self, at: usize) -> usize {
        match self.definition.body[at].role {
            Role::Stringize => self.operand_end(at + 1),
            Role::Optional(close) => close + 1,
            _ => at + 1,
        }
    }
}

impl Reader<'_, '_> {
    pub fn substitute(
        &mut self,
        definition: &Macro,
        origin: Origin,
        arguments: &mut Arguments,
    ) -> Limited<Vec<Token>> {
        self.spend(definition.body.len())?;
        arguments.expanded.resize(arguments.ranges.len(), None);
        let mut out = Vec::with_capacity(definition.body.len() + arguments.tokens.len());
        let mut filling = Filling { definition, origin, arguments };
        self.fill(&mut filling, 0..definition.body.len(), &mut out)?;
        remove_placemarkers(&mut out);
        Ok(out)
    }

    fn fill(
        &mut self,
        filling: &mut Filling,
        range: Range<usize>,
        out: &mut Vec<Token>,
    ) -> Limited<()> {
        let body = &filling.definition.body[..range.end];
        let (mut at, base) = (range.start, out.len());
        let mut paste = None;
        while let Some(piece) = body.get(at) {
            if matches!(piece.role, Role::Paste) {
                paste =
                    (out.len() > base).then_some(Token { origin: filling.origin, ..piece.token });
                at += 1;
                continue;
            }
            let (first, next) = (out.len(), filling.operand_end(at));
            let is_pasted =
                paste.is_some() || body.get(next).is_some_and(|it| matches!(it.role, Role::Paste));
            self.operand(filling, at, is_pasted, out)?;
            out[first].gap = piece.token.gap;
            if let Some(operator) = paste.take() {
                if out[first - 1].kind != Kind::Comma || !filling.is_variadic_part(piece) {
                    self.paste(operator, first, out)?;
                } else if out[first].kind == Kind::Placemarker {
                    // GNU: `, ## __VA_ARGS__` drops the comma where there are no arguments.
                    out.remove(first - 1);
                }
            }
            at = next;
        }
        Ok(())
    }

    /// Adds at least one token.
    fn operand(
        &mut self,
        filling: &mut Filling,
        at: usize,
        is_pasted: bool,
        out: &mut Vec<Token>,
    ) -> Limited<()> {
        let piece = &filling.definition.body[at];
        let token = Token { origin: filling.origin, ..piece.token };
        let first = out.len();
        match piece.role {
            Role::Plain | Role::Paste if piece.is_spliced => {
                out.push(self.unspliced(token, filling))
            }
            Role::Plain | Role::Paste => out.push(token),
            Role::Parameter(index) => {
                out.extend_from_slice(if is_pasted {
                    filling.arguments.written(index)
                } else {
                    self.expanded_argument(filling.arguments, index)?
                });
                self.spend(out.len() - first)?;
            }
            Role::Stringize => {
                let mut operand = Vec::new();
                self.operand(filling, at + 1, true, &mut operand)?;
                remove_placemarkers(&mut operand);
                out.push(self.stringize(token, &operand)?);
            }
            Role::Optional(close) => {
                let last = filling.arguments.ranges.len() - 1;
                if !self.expanded_argument(filling.arguments, last)?.is_empty() {
                    self.fill(filling, at + 2..close, out)?;
                }
            }
        }
        if out.len() == first {
            out.push(Token { kind: Kind::Placemarker, ..token });
        }
        Ok(())
    }

    fn unspliced(&mut self, token: Token, filling: &Filling) -> Token {
        let Token { start, end, kind, gap, .. } = token;
        let lexeme = Lexeme { start, end, kind, gap, is_spliced: true };
        self.with_text(token, &lexeme.text(filling.definition.file.text()))
    }

    fn expanded_argument<'a>(
        &mut self,
        arguments: &'a mut Arguments,
        index: usize,
    ) -> Limited<&'a [Token]> {
        if arguments.expanded[index].is_none() {
            arguments.expanded[index] = Some(self.expand_all(arguments.written(index))?);
        }
        Ok(arguments.expanded[index].as_deref().unwrap_or_default())
    }

    fn stringize(&mut self, operator: Token, operand: &[Token]) -> Limited<Token> {
        self.spend_on_text(operand)?;
        let content = self.spell(operand).replace('\\', "\\\\").replace('"', "\\\"");
        Ok(self.with_text(operator, &format!("\"{}\"", content.replace('\n', "\\n"))))
    }

    /// Joins `out[right]` to the token before it. Two that make no one token stay apart.
    fn paste(&mut self, operator: Token, right: usize, out: &mut Vec<Token>) -> Limited<()> {
        let (first, second) = (out[right - 1], out[right]);
        let joined = if second.kind == Kind::Placemarker {
            first
        } else if first.kind == Kind::Placemarker {
            second
        } else {
            self.spend_on_text(&[first, second])?;
            let text = [self.text(&first), self.text(&second)].concat();
            if scan(text.as_bytes(), 0).1 < text.len() {
                out[right].gap = Gap::None;
                return Ok(());
            }
            self.with_text(operator, &text)
        };
        out[right - 1] = Token { gap: first.gap, ..joined };
        out.remove(right);
        Ok(())
    }
}

fn remove_placemarkers(tokens: &mut Vec<Token>) {
    let mut gap = Gap::None;
    tokens.retain_mut(|token| {
        let is_placemarker = matches!(token.kind, Kind::Placemarker);
        token.gap = token.gap.max(gap);
        gap = if is_placemarker { token.gap } else { Gap::None };
        !is_placemarker
    });
}
