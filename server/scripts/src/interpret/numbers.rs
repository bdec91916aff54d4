//! Arithmetic and comparisons.

use super::{Float, Interpreter, Value};
use gpulint_base::run_time::{Amount, Operator};
use std::sync::Arc;

/// A size has a handful of terms. Squaring one again and again would double them each time.
const MOST_TERMS: usize = 64;

const ZERO: Amount = Amount::Constant(0);
pub const ONE: Amount = Amount::Constant(1);

pub fn binary(operator: Operator, left: Amount, right: Amount) -> Amount {
    let folded = |(a, b): (i64, i64)| match operator {
        Operator::Add => a.checked_add(b),
        Operator::Subtract => a.checked_sub(b),
        Operator::Multiply => a.checked_mul(b),
        Operator::Divide => a.checked_div_euclid(b).filter(|_| b > 0),
        Operator::Remainder => a.checked_rem_euclid(b).filter(|_| b > 0),
        Operator::Min => Some(a.min(b)),
        Operator::Max => Some(a.max(b)),
        Operator::Less => Some((a < b).into()),
        Operator::Equal => Some((a == b).into()),
    };
    match left.constant().zip(right.constant()).and_then(folded) {
        Some(value) => Amount::Constant(value),
        None if operator == Operator::Multiply && left == ONE => right,
        None if matches!(operator, Operator::Multiply | Operator::Divide) && right == ONE => left,
        None => Amount::Binary(operator, Arc::new([left, right])),
    }
}

pub fn not(test: Amount) -> Amount {
    binary(Operator::Equal, test, ZERO)
}

pub fn divided_up(dividend: Amount, divisor: Amount) -> Amount {
    let spare = binary(Operator::Subtract, divisor.clone(), ONE);
    binary(Operator::Divide, binary(Operator::Add, dividend, spare), divisor)
}

fn terms(amount: &Amount) -> usize {
    if let Amount::Binary(_, operands) = amount {
        1 + operands.iter().map(terms).sum::<usize>()
    } else {
        1
    }
}

/// The `x` of `-x`.
fn negated(amount: &Amount) -> Option<&Amount> {
    match amount {
        Amount::Binary(Operator::Subtract, operands) if operands[0] == ZERO => Some(&operands[1]),
        _ => None,
    }
}

pub fn negation(amount: Amount) -> Amount {
    negated(&amount).cloned().unwrap_or_else(|| binary(Operator::Subtract, ZERO, amount))
}

pub fn test(amount: Amount) -> Value {
    amount.constant().map_or(Value::Test(amount), |it| Value::Bool(it != 0))
}

impl Interpreter<'_> {
    pub fn bounded(&mut self, amount: Amount) -> Amount {
        if terms(&amount) > MOST_TERMS { self.unknowns.computed() } else { amount }
    }

    pub(super) fn arithmetic(
        &mut self,
        operator: &str,
        left: &Value,
        right: &Value,
    ) -> Option<Value> {
        let is_builtin = [left, right].iter().all(|it| match it {
            Value::Float(float) => float.is_builtin,
            other => matches!(other, Value::Int(_) | Value::Bool(_)),
        });
        if operator == "/" || [left, right].iter().any(|it| matches!(it, Value::Float(_))) {
            return self.float_arithmetic(operator, left, right, is_builtin);
        }
        let (a, b) = (self.amount(left)?, self.amount(right)?);
        let power =
            |base: i64| Some(Amount::Constant(base.checked_pow(b.constant()?.try_into().ok()?)?));
        let amount = match operator {
            "+" => binary(Operator::Add, a, b),
            "-" => binary(Operator::Subtract, a, b),
            "*" => binary(Operator::Multiply, a, b),
            // Python rounds down, so `-(-n // size)` rounds up.
            "//" if let Some(positive) = negated(&a) => negation(divided_up(positive.clone(), b)),
            "//" if b.constant().is_none_or(|it| it > 0) && negated(&b).is_none() => {
                binary(Operator::Divide, a, b)
            }
            "%" if negated(&a).is_none() => binary(Operator::Remainder, a, b),
            "<<" => binary(Operator::Multiply, a, power(2)?),
            ">>" => binary(Operator::Divide, a, power(2)?),
            "**" if b.constant() == Some(2) => binary(Operator::Multiply, a.clone(), a),
            "**" => power(a.constant()?)?,
            _ => return None,
        };
        let amount = self.bounded(amount);
        Some(if is_builtin { Value::Int(amount) } else { Value::Open(amount) })
    }

    pub fn as_float(&mut self, value: &Value) -> Option<Float> {
        if let Value::Float(float) = value {
            return Some(float.clone());
        }
        let amount = self.amount(value)?;
        Some(Float {
            value: amount.constant().map(|it| it as f64),
            ratio: Some([amount, ONE]),
            is_builtin: false,
        })
    }

    fn float_arithmetic(
        &mut self,
        operator: &str,
        left: &Value,
        right: &Value,
        is_builtin: bool,
    ) -> Option<Value> {
        let (left, right) = (self.as_float(left)?, self.as_float(right)?);
        let value = left.value.zip(right.value).and_then(|(a, b)| match operator {
            "+" => Some(a + b),
            "-" => Some(a - b),
            "*" => Some(a * b),
            "/" => Some(a / b),
            _ => None,
        });
        let ratio = match (operator, left.ratio, right.ratio) {
            ("/", Some([dividend, ONE]), Some([divisor, ONE])) => Some([dividend, divisor]),
            _ => None,
        };
        let float = Float { value: value.filter(|it| it.is_finite()), ratio, is_builtin };
        (operator != "?").then_some(Value::Float(float))
    }

    pub(super) fn comparison(
        &mut self,
        operator: &str,
        left: &Value,
        right: &Value,
    ) -> Option<Value> {
        let (a, b) = (self.amount(left)?, self.amount(right)?);
        let amount = match operator {
            "<" => binary(Operator::Less, a, b),
            ">" => binary(Operator::Less, b, a),
            "<=" => not(binary(Operator::Less, b, a)),
            ">=" => not(binary(Operator::Less, a, b)),
            _ => binary(Operator::Equal, a, b),
        };
        Some(test(self.bounded(amount)))
    }

    /// `ceil`, or else `int` and `floor`, of a number that is not negative.
    pub fn rounded(&mut self, value: &Value, is_up: bool) -> Amount {
        match self.as_float(value) {
            Some(Float { value: Some(value), .. }) if value >= 0.0 => {
                Amount::Constant(if is_up { value.ceil() } else { value.floor() } as i64)
            }
            Some(Float { ratio: Some([whole, ONE]), .. }) => whole,
            Some(Float { ratio: Some([a, b]), .. }) if is_up => divided_up(a, b),
            Some(Float { ratio: Some([a, b]), .. }) => binary(Operator::Divide, a, b),
            _ => self.unknowns.computed(),
        }
    }
}
