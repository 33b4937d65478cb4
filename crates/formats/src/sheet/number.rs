//! Numbers with either decimal mark, and with or without marks between thousands.

/// The decimal marks that a file's numbers are seen to use.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Marks {
    pub point: bool,
    pub comma: bool,
    /// The cells are parted by semicolons, as they are where the comma is the decimal mark.
    pub semicolons: bool,
}

/// What the marks in one number can mean, going by that number alone.
enum Reading {
    Whole,
    Decimal(char),
    /// As in `1,234`.
    Either(char),
}

fn digits_of(text: &str) -> &str {
    text.trim_start_matches(['+', '-', '−'])
        .trim_end_matches(|letter: char| letter.is_alphabetic() || letter == ' ')
}

fn is_grouped(whole: &str, mark: char) -> bool {
    let mut groups = whole.split(mark);
    let first = groups.next().unwrap_or_default();
    (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && groups.all(|group| group.len() == 3)
}

fn reading(digits: &str) -> Reading {
    let Some(mark) = digits.chars().rfind(|letter| ".,".contains(*letter)) else {
        return Reading::Whole;
    };
    if !digits.chars().all(|letter| letter.is_ascii_digit() || letter == mark)
        || !is_grouped(digits, mark)
    {
        Reading::Decimal(mark)
    } else if digits.matches(mark).count() > 1 {
        Reading::Whole
    } else {
        Reading::Either(mark)
    }
}

impl Marks {
    pub fn learn(&mut self, cell: &str) {
        match reading(digits_of(cell)) {
            Reading::Decimal('.') => self.point = true,
            Reading::Decimal(_) => self.comma = true,
            _ => {}
        }
    }

    /// `cell` with a decimal point and no grouping. In a count, three digits after a mark can only
    /// be thousands.
    pub fn plain(self, cell: &str, is_count: bool) -> Result<String, String> {
        let decimal = match reading(digits_of(cell)) {
            Reading::Whole => None,
            Reading::Decimal(mark) => Some(mark),
            Reading::Either(_) if is_count => None,
            Reading::Either('.') if self.point || !self.comma => Some('.'),
            Reading::Either(',') if self.comma || (self.semicolons && !self.point) => Some(','),
            Reading::Either(mark) => {
                let [whole, decimal] = ["", "."].map(|with| cell.replace(mark, with));
                return Err(format!(
                    "`{cell}` could mean {whole} or {decimal}; write {whole} or {decimal}0"
                ));
            }
        };
        let (whole, fraction) =
            decimal.and_then(|mark| cell.rsplit_once(mark)).unwrap_or((cell, ""));
        let grouping =
            digits_of(whole).chars().find(|letter| ".,' \u{a0}\u{202f}’".contains(*letter));
        let whole = match grouping {
            Some(mark) if Some(mark) != decimal && is_grouped(digits_of(whole), mark) => {
                whole.replace(mark, "")
            }
            _ => whole.to_owned(),
        };
        Ok(if decimal.is_some() { format!("{whole}.{fraction}") } else { whole }.replace('−', "-"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn either_mark_is_read_where_the_number_settles_it() {
        let cases = [
            ("0,25", "0.25"),
            ("1,234.5", "1234.5"),
            ("1.234,5", "1234.5"),
            ("1 234,5", "1234.5"),
            ("−0,125mm", "-0.125mm"),
            ("1.270", "1.270"),
        ];
        for (cell, plain) in cases {
            assert_eq!(Marks::default().plain(cell, false).as_deref(), Ok(plain));
        }
    }

    #[test]
    fn three_digits_after_a_comma_need_the_rest_of_the_file() {
        let mut marks = Marks::default();
        assert!(marks.plain("1,270", false).unwrap_err().contains("could mean 1270 or 1.270"));
        assert_eq!(marks.plain("1,270", true).unwrap(), "1270");
        marks.learn("2,54");
        assert_eq!(marks.plain("1,270", false).unwrap(), "1.270");
        assert!(marks.plain("1.270", false).is_err());
    }
}
