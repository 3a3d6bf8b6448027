//! Numeric substitution blocks: `[[#%.4x,NAME: == EXPRESSION]]`, with every part optional.

use strum::EnumString;

use super::pattern::split_name;
use crate::base::limits;
use crate::base::text::take_while;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, EnumString)]
enum Conversion {
    #[default]
    #[strum(serialize = "", serialize = "u")]
    Unsigned,
    #[strum(serialize = "d")]
    Signed,
    #[strum(serialize = "x")]
    LowerHex,
    #[strum(serialize = "X")]
    UpperHex,
}

/// How a number is written: in `%#.4x`, 255 is `0x00ff`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Format {
    conversion: Conversion,
    /// The least number of digits.
    precision: u8,
    /// Whether `0x` comes first.
    has_0x: bool,
}

impl Format {
    fn parse(text: &str) -> Option<Self> {
        let text = text.trim().strip_prefix('%')?;
        let unprefixed = text.strip_prefix('#');
        let (mut rest, mut precision) = (unprefixed.unwrap_or(text), 0);
        if let Some(after_dot) = rest.strip_prefix('.') {
            let digits;
            (digits, rest) = take_while(after_dot, |c| c.is_ascii_digit());
            precision = digits.parse().ok()?;
        }
        Some(Self { conversion: rest.parse().ok()?, precision, has_0x: unprefixed.is_some() })
    }

    fn prefix(self) -> &'static str {
        if self.has_0x { "0x" } else { "" }
    }

    /// A regular expression for any number in this format.
    pub fn regex(self) -> String {
        let (sign, letters) = match self.conversion {
            Conversion::Unsigned => ("", ""),
            Conversion::Signed => ("-?", ""),
            Conversion::LowerHex => ("", "a-f"),
            Conversion::UpperHex => ("", "A-F"),
        };
        let (prefix, digit) = (self.prefix(), format!("[0-9{letters}]"));
        match self.precision {
            0 => format!("{sign}{prefix}{digit}+"),
            least => format!("{sign}{prefix}([1-9{letters}]{digit}*)?{digit}{{{least}}}"),
        }
    }

    /// `None` for a negative value in a format without a sign.
    pub fn print(self, value: i128) -> Option<String> {
        let (prefix, width, magnitude) =
            (self.prefix(), self.precision.into(), value.unsigned_abs());
        match (self.conversion, value < 0) {
            (Conversion::Signed, true) => Some(format!("-{magnitude:0width$}")),
            (_, true) => None,
            (Conversion::LowerHex, _) => Some(format!("{prefix}{magnitude:0width$x}")),
            (Conversion::UpperHex, _) => Some(format!("{prefix}{magnitude:0width$X}")),
            _ => Some(format!("{magnitude:0width$}")),
        }
    }

    pub fn read(self, text: &str) -> Option<i128> {
        let hex = matches!(self.conversion, Conversion::LowerHex | Conversion::UpperHex);
        i128::from_str_radix(text.strip_prefix(self.prefix())?, if hex { 16 } else { 10 }).ok()
    }
}

/// A value, and the format of the variable that it came from.
pub type Number = (i128, Option<Format>);

/// A function of two numbers. `a + b` is short for `add(a, b)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "lowercase")]
enum Function {
    Add,
    Sub,
    Mul,
    Div,
    Min,
    Max,
}

impl Function {
    fn apply(self, left: i128, right: i128) -> Option<i128> {
        match self {
            Self::Add => left.checked_add(right),
            Self::Sub => left.checked_sub(right),
            Self::Mul => left.checked_mul(right),
            Self::Div => left.checked_div(right),
            Self::Min => Some(left.min(right)),
            Self::Max => Some(left.max(right)),
        }
    }
}

/// One step of an expression in postfix order.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Term<'a> {
    Constant(i128),
    Variable(&'a str),
    Apply(Function),
}

/// A parsed block. `[[#%x,B:A+1]]` matches `A + 1` in hexadecimal, and defines `B` as that value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NumericBlock<'a> {
    pub format: Option<Format>,
    pub defines: Option<&'a str>,
    /// Empty if any number will do.
    expression: Vec<Term<'a>>,
}

impl<'a> NumericBlock<'a> {
    /// Reads what follows the `#`.
    pub fn parse(block: &'a str) -> Result<Self, String> {
        Self::read(block).ok_or_else(|| format!("`{block}` is not a numeric expression"))
    }

    fn read(mut rest: &'a str) -> Option<Self> {
        let mut numeric = Self { format: None, defines: None, expression: Vec::new() };
        if rest.trim_start().starts_with('%') {
            let format;
            (format, rest) = rest.split_once(',')?;
            numeric.format = Some(Format::parse(format)?);
        }
        if let Some((name, expression)) = rest.split_once(':') {
            let (name, "") = split_name(name.trim())? else { return None };
            numeric.defines = Some(name);
            rest = expression;
        }
        rest = rest.trim();
        if !rest.is_empty() {
            rest = numeric.read_sum(rest.strip_prefix("==").unwrap_or(rest), 0)?;
        }
        rest.is_empty().then_some(numeric)
    }

    /// Appends the terms of the sum that `text` starts with, and returns the text after it.
    fn read_sum(&mut self, text: &'a str, depth: usize) -> Option<&'a str> {
        let mut rest = self.read_operand(text.trim_start(), depth)?.trim_start();
        while let Some(after) = rest.strip_prefix(['+', '-']) {
            let function = if rest.starts_with('+') { Function::Add } else { Function::Sub };
            rest = self.read_operand(after.trim_start(), depth)?.trim_start();
            self.expression.push(Term::Apply(function));
        }
        Some(rest)
    }

    /// The same for a constant, a variable, a call or a sum in parentheses.
    fn read_operand(&mut self, text: &'a str, depth: usize) -> Option<&'a str> {
        if depth > limits::NESTING {
            return None;
        }
        if let Some(inner) = text.strip_prefix('(') {
            return self.read_sum(inner, depth + 1)?.strip_prefix(')');
        }
        if let Some((name, rest)) = split_name(text) {
            let Some(arguments) = rest.trim_start().strip_prefix('(') else {
                self.expression.push(Term::Variable(name));
                return Some(rest);
            };
            let second = self.read_sum(arguments, depth + 1)?.strip_prefix(',')?;
            let rest = self.read_sum(second, depth + 1)?.strip_prefix(')')?;
            self.expression.push(Term::Apply(name.parse().ok()?));
            return Some(rest);
        }
        let unsigned = text.strip_prefix('-');
        let (digits, rest) = take_while(unsigned.unwrap_or(text), |c| c.is_ascii_alphanumeric());
        let (digits, radix) = match digits.split_at_checked(2) {
            Some(("0x" | "0X", digits)) => (digits, 16),
            Some(("0b" | "0B", digits)) => (digits, 2),
            Some(_) if digits.starts_with('0') => (digits, 8),
            _ => (digits, 10),
        };
        let magnitude = i128::from_str_radix(digits, radix).ok()?;
        self.expression.push(Term::Constant(if unsigned.is_some() {
            -magnitude
        } else {
            magnitude
        }));
        Some(rest)
    }

    pub fn matches_any_number(&self) -> bool {
        self.expression.is_empty()
    }

    pub fn uses(&self) -> Vec<&'a str> {
        let name =
            |term: &Term<'a>| if let Term::Variable(name) = term { Some(*name) } else { None };
        self.expression.iter().filter_map(name).collect()
    }

    /// The expression's value and format, unless a variable is undefined or it overflows.
    pub fn evaluate(&self, lookup: impl Fn(&str) -> Option<Number>) -> Option<(i128, Format)> {
        let mut stack: Vec<Number> = Vec::new();
        for term in &self.expression {
            let number = match term {
                Term::Constant(value) => (*value, None),
                Term::Variable(name) => lookup(name)?,
                Term::Apply(function) => {
                    let (right, left) = (stack.pop()?, stack.pop()?);
                    (function.apply(left.0, right.0)?, left.1.or(right.1))
                }
            };
            stack.push(number);
        }
        let (value, implied) = stack.pop()?;
        Some((value, self.format.or(implied).unwrap_or_default()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn printed(block: &str) -> Option<String> {
        let hex = Format::parse("%x");
        let lookup = |name: &str| (name == "A").then_some((255, hex));
        let (value, format) = NumericBlock::parse(block).unwrap().evaluate(lookup)?;
        format.print(value)
    }

    #[test]
    fn an_expression_takes_the_format_of_its_variable() {
        assert_eq!(printed("A + 1").as_deref(), Some("100"));
        assert_eq!(printed("%d, B: == 5 - (A - 0x10)").as_deref(), Some("-234"));
        assert_eq!(printed("%#.4X,max(div(A, 2), 010)").as_deref(), Some("0x007F"));
    }

    #[test]
    fn what_has_no_value() {
        for block in ["B", "div(1,0)", "1-2"] {
            assert_eq!(printed(block), None, "{block}");
        }
        assert!(NumericBlock::parse(&"(".repeat(100_000)).is_err());
    }
}
