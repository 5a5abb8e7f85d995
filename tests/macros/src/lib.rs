//! The `#[test]` attribute of the harness in `heaviside-tests`.

use proc_macro::{TokenStream, TokenTree};

/// Registers a function without parameters as a test. An `#[ignore]` may follow this attribute.
#[proc_macro_attribute]
pub fn test(_: TokenStream, function: TokenStream) -> TokenStream {
    let mut tokens = Vec::from_iter(function);
    let keyword =
        tokens.iter().position(|token| is_word(token, "fn")).expect("a test is a function");
    let name = tokens[keyword + 1].to_string();
    let ignore = tokens[..keyword].iter().position(|token| match token {
        TokenTree::Group(attribute) => {
            attribute.stream().into_iter().any(|it| is_word(&it, "ignore"))
        }
        _ => false,
    });
    if let Some(brackets) = ignore {
        tokens.drain(brackets - 1..=brackets);
    }
    let registration = format!("::heaviside_tests::register!({name}, {});", ignore.is_some());
    tokens.extend(registration.parse::<TokenStream>().expect("a name and a boolean are tokens"));
    TokenStream::from_iter(tokens)
}

fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(name) if name.to_string() == word)
}
