//! Declarations as text: their serde form in JSON without quotes, less the fields that have their usual values.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value as Json};

use crate::{
    Buffer, ComponentType, Dimension, Direction, Modes, Semantic, Source, Space, Texture,
    TextureKind, Variable,
};

/// A declaration with fields that can be left out.
pub(super) trait Fields: Serialize + DeserializeOwned {
    /// The fields that are always written.
    const ESSENTIAL: &[&str];

    /// The values of the other fields when they are left out, given the essential ones if known.
    fn usual(essentials: Option<&Self>) -> Self;
}

impl Fields for Modes {
    const ESSENTIAL: &[&str] = &[];

    fn usual(_: Option<&Self>) -> Self {
        Self::default()
    }
}

impl Fields for Variable {
    const ESSENTIAL: &[&str] = &["direction", "semantic"];

    fn usual(essentials: Option<&Self>) -> Self {
        match essentials.map(|variable| variable.semantic) {
            Some(Semantic::BuiltIn(built_in)) => Self::built_in(Direction::Input, built_in),
            _ => Self::at_location(Direction::Input, 0, ComponentType::Float, 4),
        }
    }
}

impl Fields for Buffer {
    const ESSENTIAL: &[&str] = &["space"];

    fn usual(_: Option<&Self>) -> Self {
        Self::new(Space::Uniform, Source::Internal, 0)
    }
}

impl Fields for Texture {
    const ESSENTIAL: &[&str] = &["kind", "dimension"];

    fn usual(_: Option<&Self>) -> Self {
        Self::new(TextureKind::Combined, Source::Internal, Dimension::D2)
    }
}

fn object(declaration: &impl Serialize) -> Map<String, Json> {
    match serde_json::to_value(declaration) {
        Ok(Json::Object(fields)) => fields,
        _ => Map::new(),
    }
}

/// The text of any value whose strings are single words.
pub(super) fn print_value(value: &impl Serialize) -> String {
    let mut json = serde_json::to_value(value).unwrap_or_default();
    json.sort_all_objects();
    json.to_string().replace('"', "").replace(':', ": ").replace(',', ", ")
}

pub(super) fn parse_value<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    const PUNCTUATION: [char; 6] = ['{', '}', '[', ']', ':', ','];
    let mut json = String::new();
    for piece in text.split_inclusive(PUNCTUATION) {
        let (word, mark) = piece.split_at(piece.find(PUNCTUATION).unwrap_or(piece.len()));
        let word = word.trim();
        let is_bare = matches!(word, "" | "true" | "false" | "null") || word.parse::<i64>().is_ok();
        json += &if is_bare { format!("{word}{mark}") } else { format!("{word:?}{mark}") };
    }
    // Going through a tree keeps positions in the quoted text out of the messages about fields.
    serde_json::from_str(&json).and_then(serde_json::from_value).map_err(|error| error.to_string())
}

pub(super) fn print<T: Fields>(declaration: &T) -> String {
    let usual = object(&T::usual(Some(declaration)));
    let mut fields = object(declaration);
    fields
        .retain(|key, value| T::ESSENTIAL.contains(&key.as_str()) || usual.get(key) != Some(value));
    print_value(&fields)
}

pub(super) fn parse<T: Fields>(text: &str) -> Result<T, String> {
    let given: Map<String, Json> = parse_value(text)?;
    if let Some(key) = T::ESSENTIAL.iter().find(|&&key| !given.contains_key(key)) {
        return Err(format!("the field `{key}` is missing"));
    }
    let complete = |essentials: Option<&T>| {
        let mut fields = object(&T::usual(essentials));
        for (key, value) in &given {
            *fields.get_mut(key).ok_or_else(|| format!("unknown field `{key}`"))? = value.clone();
        }
        serde_json::from_value::<T>(fields.into()).map_err(|error| error.to_string())
    };
    complete(Some(&complete(None)?))
}
