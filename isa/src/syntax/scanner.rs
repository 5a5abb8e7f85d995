//! Taking tokens off the front of a text, whatever its spacing and case.

/// What is left of a statement. A method that finds nothing consumes nothing.
#[derive(Clone, Copy)]
pub(crate) struct Scanner<'a>(pub &'a str);

fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '.' | '$')
}

impl<'a> Scanner<'a> {
    pub fn rest(self) -> &'a str {
        self.0.trim_start()
    }

    pub fn is_empty(self) -> bool {
        self.rest().is_empty()
    }

    /// Runs `scan`, and keeps what it consumed only if it succeeds.
    pub fn attempt<T>(&mut self, scan: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        scan(&mut ahead).inspect(|_| *self = ahead)
    }

    pub fn eat(&mut self, token: &str) -> bool {
        self.expect(token).is_some()
    }

    pub fn expect(&mut self, token: &str) -> Option<()> {
        let (start, rest) = self.rest().split_at_checked(token.len())?;
        start.eq_ignore_ascii_case(token).then(|| self.0 = rest)
    }

    /// The longest run of such characters, if it is not empty.
    pub fn take(&mut self, belongs: impl Fn(char) -> bool) -> Option<&'a str> {
        let text = self.rest();
        let (run, rest) =
            text.split_at(text.find(|character| !belongs(character)).unwrap_or(text.len()));
        (!run.is_empty()).then(|| {
            self.0 = rest;
            run
        })
    }

    /// Letters, digits and underscores.
    pub fn word(&mut self) -> Option<&'a str> {
        self.take(|character| character.is_alphanumeric() || character == '_')
    }

    /// A decimal or hexadecimal number without a sign.
    pub fn unsigned(&mut self) -> Option<u64> {
        self.attempt(|text| {
            let radix = if text.eat("0x") { 16 } else { 10 };
            u64::from_str_radix(text.word()?, radix).ok()
        })
    }

    /// Whether a minus sign comes next, perhaps after a plus sign.
    pub fn negative(&mut self) -> bool {
        self.eat("+");
        self.eat("-")
    }

    /// A number of 32 bits, signed or not.
    pub fn integer(&mut self) -> Option<u32> {
        self.attempt(|text| {
            let (negative, magnitude) = (text.negative(), u32::try_from(text.unsigned()?).ok()?);
            if negative {
                0i32.checked_sub_unsigned(magnitude).map(|value| value as u32)
            } else {
                Some(magnitude)
            }
        })
    }

    /// A label's name, bare or as nvdisasm quotes it.
    pub fn label(&mut self) -> Option<&'a str> {
        self.attempt(|text| {
            let quoted = text.eat("`(");
            let name = text
                .take(is_name_character)
                .filter(|name| !name.starts_with(|first: char| first.is_ascii_digit()))?;
            (!quoted || text.eat(")")).then_some(name)
        })
    }
}
