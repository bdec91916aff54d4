//! Operations on single values, as hardware does them. Where that differs between devices, as
//! for a division by zero, the result is unknown.

/// A value that is not known. As a condition, it means "maybe".
pub const UNKNOWN: i64 = i64::MIN;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Int {
    /// At most 64.
    pub bits: u8,
    pub is_signed: bool,
}

/// The type in which an operation is done. Every float has double precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Number {
    Int(Int),
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    /// On floats alone.
    Pow,
    Shl,
    Shr,
    BitAnd,
    BitOr,
    BitXor,
    And,
    Or,
    Eq,
    Ne,
    Lt,
    Le,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    /// Converts an integer to another type.
    Wrap(Int),
    ToFloat,
    /// Drops a float's fraction.
    ToInt,
    Floor,
    Ceil,
    Round,
    RoundToEven,
    Sqrt,
    Log2,
    PopCount(Int),
    LeadingZeros(Int),
    ReverseBits(Int),
}

pub fn float(value: i64) -> f64 {
    f64::from_bits(value as u64)
}

/// Adding zero turns -0.0, whose bits are those of [`UNKNOWN`], into 0.0.
pub fn from_float(value: f64) -> i64 {
    if value.is_nan() { UNKNOWN } else { (value + 0.0).to_bits() as i64 }
}

impl Int {
    pub const WIDE: Self = Self { bits: 64, is_signed: true };

    pub fn min(self) -> i128 {
        if self.is_signed { -(1 << (self.bits - 1)) } else { 0 }
    }

    pub fn max(self) -> i128 {
        (1 << (self.bits - u8::from(self.is_signed))) - 1
    }

    /// An unsigned value of 64 bits keeps its bits, and so may be negative.
    #[inline(always)]
    pub fn wrap(self, value: i64) -> i64 {
        let unused = 64 - u32::from(self.bits);
        match self.is_signed {
            true => value << unused >> unused,
            false => ((value as u64) << unused >> unused) as i64,
        }
    }
}

impl Number {
    /// Stands for pointers, for conditions and for numbers of unknown type.
    pub const WIDE: Self = Self::Int(Int::WIDE);
}

impl Op {
    pub fn is_comparison(self) -> bool {
        matches!(self, Self::Eq | Self::Ne | Self::Lt | Self::Le)
    }

    /// Whether it gives 0 or 1.
    pub fn is_condition(self) -> bool {
        self.is_comparison() || matches!(self, Self::And | Self::Or)
    }

    #[inline(always)]
    pub fn apply(self, number: Number, left: i64, right: i64) -> i64 {
        let is_unknown = left == UNKNOWN || right == UNKNOWN;
        let holds = |value: i64| value != 0 && value != UNKNOWN;
        match (self, number) {
            (Self::And, _) if left == 0 || right == 0 => 0,
            (Self::Or, _) if holds(left) || holds(right) => 1,
            _ if is_unknown => UNKNOWN,
            (Self::And, _) => 1,
            (Self::Or, _) => 0,
            (_, Number::Int(int)) => self.on_ints(int, int.wrap(left), int.wrap(right)),
            (_, Number::Float) => self.on_floats(float(left), float(right)),
        }
    }

    #[inline(always)]
    fn on_ints(self, int: Int, left: i64, right: i64) -> i64 {
        let is_top_bit_a_value = int.bits == 64 && !int.is_signed;
        let (unsigned_left, unsigned_right) = (left as u64, right as u64);
        match self {
            Self::Add => int.wrap(left.wrapping_add(right)),
            Self::Sub => int.wrap(left.wrapping_sub(right)),
            Self::Mul => int.wrap(left.wrapping_mul(right)),
            Self::Div | Self::Rem if right == 0 => UNKNOWN,
            Self::Div if is_top_bit_a_value => (unsigned_left / unsigned_right) as i64,
            Self::Rem if is_top_bit_a_value => (unsigned_left % unsigned_right) as i64,
            Self::Div => int.wrap(left.wrapping_div(right)),
            Self::Rem => left.wrapping_rem(right),
            Self::Shl | Self::Shr if unsigned_right >= u64::from(int.bits) => UNKNOWN,
            Self::Shl => int.wrap(left << right),
            Self::Shr if is_top_bit_a_value => (unsigned_left >> right) as i64,
            Self::Shr => left >> right,
            Self::BitAnd => left & right,
            Self::BitOr => left | right,
            Self::BitXor => left ^ right,
            Self::Eq => (left == right).into(),
            Self::Ne => (left != right).into(),
            Self::Lt if is_top_bit_a_value => (unsigned_left < unsigned_right).into(),
            Self::Le if is_top_bit_a_value => (unsigned_left <= unsigned_right).into(),
            Self::Lt => (left < right).into(),
            Self::Le => (left <= right).into(),
            Self::Pow | Self::And | Self::Or => UNKNOWN,
        }
    }

    fn on_floats(self, left: f64, right: f64) -> i64 {
        match self {
            Self::Add => from_float(left + right),
            Self::Sub => from_float(left - right),
            Self::Mul => from_float(left * right),
            Self::Div => from_float(left / right),
            Self::Pow => from_float(left.powf(right)),
            Self::Eq => (left == right).into(),
            Self::Ne => (left != right).into(),
            Self::Lt => (left < right).into(),
            Self::Le => (left <= right).into(),
            _ => UNKNOWN,
        }
    }
}

impl Function {
    #[inline]
    pub fn apply(self, value: i64) -> i64 {
        let bits = |int: Int| Int { is_signed: false, ..int }.wrap(value);
        match self {
            _ if value == UNKNOWN => UNKNOWN,
            Self::Wrap(int) => int.wrap(value),
            Self::ToFloat => from_float(value as f64),
            Self::ToInt if float(value).abs() < i64::MAX as f64 => float(value) as i64,
            Self::ToInt => UNKNOWN,
            Self::Floor => from_float(float(value).floor()),
            Self::Ceil => from_float(float(value).ceil()),
            Self::RoundToEven => from_float(float(value).round_ties_even()),
            Self::Round => from_float(float(value).round()),
            Self::Sqrt => from_float(float(value).sqrt()),
            Self::Log2 => from_float(float(value).log2()),
            Self::PopCount(int) => bits(int).count_ones().into(),
            Self::ReverseBits(int) => ((value as u64).reverse_bits() >> (64 - int.bits)) as i64,
            Self::LeadingZeros(int) => {
                i64::from(bits(int).leading_zeros()) - i64::from(64 - int.bits)
            }
        }
    }
}
