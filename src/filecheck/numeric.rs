//! Numeric substitution blocks: `[[#%.4x,NAME: == EXPRESSION]]`, with every part optional.

use super::pattern::split_name;
use crate::base::limits;
use crate::base::text::take_while;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Conversion {
    #[default]
    Unsigned,
    Signed,
    LowerHex,
    UpperHex,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Format {
    conversion: Conversion,
    /// The least number of digits.
    precision: u8,
    /// Whether `0x` comes first.
    prefixed: bool,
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
        let conversion = match rest {
            "" | "u" => Conversion::Unsigned,
            "d" => Conversion::Signed,
            "x" => Conversion::LowerHex,
            "X" => Conversion::UpperHex,
            _ => return None,
        };
        Some(Self { conversion, precision, prefixed: unprefixed.is_some() })
    }

    fn prefix(self) -> &'static str {
        if self.prefixed { "0x" } else { "" }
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

    pub fn print(self, value: i128) -> Option<String> {
        let (prefix, width, size) = (self.prefix(), self.precision.into(), value.unsigned_abs());
        match (self.conversion, value < 0) {
            (Conversion::Signed, true) => Some(format!("-{size:0width$}")),
            (_, true) => None,
            (Conversion::LowerHex, _) => Some(format!("{prefix}{size:0width$x}")),
            (Conversion::UpperHex, _) => Some(format!("{prefix}{size:0width$X}")),
            _ => Some(format!("{size:0width$}")),
        }
    }

    pub fn read(self, text: &str) -> Option<i128> {
        let hex = matches!(self.conversion, Conversion::LowerHex | Conversion::UpperHex);
        i128::from_str_radix(text.strip_prefix(self.prefix())?, if hex { 16 } else { 10 }).ok()
    }
}

/// A value, and the format of the variable that it came from.
pub type Number = (i128, Option<Format>);

/// One step of an expression in postfix order.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Term<'a> {
    Constant(i128),
    Variable(&'a str),
    Apply(&'a str),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Numeric<'a> {
    pub format: Option<Format>,
    pub defines: Option<&'a str>,
    /// Empty if any number will do.
    expression: Vec<Term<'a>>,
}

impl<'a> Numeric<'a> {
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
            numeric.defines = Some(split_name(name.trim()).filter(|(_, rest)| rest.is_empty())?.0);
            rest = expression;
        }
        rest = rest.trim();
        if !rest.is_empty() {
            rest = numeric.read_sum(rest.strip_prefix("==").unwrap_or(rest), 0)?;
        }
        rest.is_empty().then_some(numeric)
    }

    fn read_sum(&mut self, text: &'a str, depth: usize) -> Option<&'a str> {
        let mut rest = self.read_operand(text.trim_start(), depth)?.trim_start();
        while let Some(after) = rest.strip_prefix(['+', '-']) {
            let function = if rest.starts_with('+') { "add" } else { "sub" };
            rest = self.read_operand(after.trim_start(), depth)?.trim_start();
            self.expression.push(Term::Apply(function));
        }
        Some(rest)
    }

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
            self.expression.push(Term::Apply(name));
            return apply(name, 1, 1).map(|_| rest);
        }
        let unsigned = text.strip_prefix('-');
        let (digits, rest) = take_while(unsigned.unwrap_or(text), |c| c.is_ascii_alphanumeric());
        let (digits, radix) = match digits.split_at_checked(2) {
            Some(("0x" | "0X", digits)) => (digits, 16),
            Some(("0b" | "0B", digits)) => (digits, 2),
            Some(_) if digits.starts_with('0') => (digits, 8),
            _ => (digits, 10),
        };
        let size = i128::from_str_radix(digits, radix).ok()?;
        self.expression.push(Term::Constant(if unsigned.is_some() { -size } else { size }));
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
                    (apply(function, left.0, right.0)?, left.1.or(right.1))
                }
            };
            stack.push(number);
        }
        let (value, implied) = stack.pop()?;
        Some((value, self.format.or(implied).unwrap_or_default()))
    }
}

fn apply(function: &str, left: i128, right: i128) -> Option<i128> {
    match function {
        "add" => left.checked_add(right),
        "sub" => left.checked_sub(right),
        "mul" => left.checked_mul(right),
        "div" => left.checked_div(right),
        "min" => Some(left.min(right)),
        "max" => Some(left.max(right)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn printed(block: &str) -> Option<String> {
        let hex = Format::parse("%x");
        let lookup = |name: &str| (name == "A").then_some((255, hex));
        let (value, format) = Numeric::parse(block).unwrap().evaluate(lookup)?;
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
        assert!(Numeric::parse(&"(".repeat(100_000)).is_err());
    }
}
