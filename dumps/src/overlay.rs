//! Changing some fields of a serde value, from TOML or from `KEY=VALUE`.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Error, Result};

/// Changes to the fields of a value. Of two changes to one field, the later wins.
///
/// A key is a path such as `limits.textures` or `attribute_types.3`. Its last part alone will do
/// where that is unique. The value `none` clears an optional field.
#[derive(Clone, Debug, Default)]
pub struct Overlay {
    changes: Vec<(String, Value)>,
}

impl<'de> serde::Deserialize<'de> for Overlay {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut overlay = Self::default();
        overlay.push(String::new(), Value::Object(serde::Deserialize::deserialize(deserializer)?));
        Ok(overlay)
    }
}

impl Overlay {
    /// Reads a TOML document; `file` names it in errors.
    pub fn from_toml(file: &str, text: &str) -> Result<Self> {
        let mut overlay = Self::default();
        let document = toml::from_str(text).map_err(|error| Error::syntax(file, error))?;
        overlay.push(String::new(), document);
        Ok(overlay)
    }

    /// Reads `KEY=VALUE`. The value is TOML, except that a string needs no quotes.
    pub fn from_assignment(text: &str) -> Result<Self> {
        let (key, value) = text.split_once('=').ok_or(Error::malformed("expected KEY=VALUE"))?;
        let value = value.trim();
        let parsed = value.parse::<toml::Value>().ok().and_then(|it| it.try_into().ok());
        let mut overlay = Self::default();
        overlay.push(key.trim().replace('-', "_"), parsed.unwrap_or_else(|| value.into()));
        Ok(overlay)
    }

    /// Adds one change.
    pub fn set(&mut self, key: impl Into<String>, value: impl Into<Value>) {
        self.changes.push((key.into(), value.into()));
    }

    /// Appends the changes of another overlay.
    pub fn extend(&mut self, later: &Self) {
        self.changes.extend_from_slice(&later.changes);
    }

    /// Removes the changes to a key, and gives the last one's value.
    pub fn take<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>> {
        let last = self.changes.extract_if(.., |(changed, _)| changed == key).last();
        last.map(|(_, value)| T::deserialize(value).map_err(bad_value(key))).transpose()
    }

    /// Whether it changes the field of this name, or a part of it.
    pub fn changes(&self, field: &str) -> bool {
        self.changes.iter().any(|(key, _)| key.split('.').any(|part| part == field))
    }

    /// Makes the changes. An unknown key is an error that suggests the nearest.
    pub fn apply<T: Serialize + DeserializeOwned>(&self, target: &mut T) -> Result<()> {
        for (key, value) in &self.changes {
            let mut tree = serde_json::to_value(&*target).map_err(bad_value(key))?;
            assign(&mut tree, key, value.clone())?;
            *target = T::deserialize(tree).map_err(bad_value(key))?;
        }
        Ok(())
    }

    /// The TOML parser bounds the depth of this recursion.
    fn push(&mut self, key: String, value: Value) {
        match value {
            // A table of tables fills an optional field, such as `draw_parameters`, and is set whole.
            Value::Object(fields)
                if key.is_empty() || fields.values().all(|it| !it.is_object()) =>
            {
                let prefix = if key.is_empty() { key } else { key + "." };
                fields.into_iter().for_each(|(name, it)| self.push(format!("{prefix}{name}"), it));
            }
            value if value == "none" => self.changes.push((key, Value::Null)),
            value => self.changes.push((key, value)),
        }
    }
}

fn bad_value(key: &str) -> impl FnOnce(serde_json::Error) -> Error {
    move |error| Error::malformed(format!("bad value for `{key}`: {error}"))
}

fn assign(tree: &mut Value, key: &str, value: Value) -> Result<()> {
    let known = keys(tree);
    let is_named = |path: &&String| last_part(path) == key.split('.').next().unwrap_or(key);
    let sections = known.iter().filter(is_named).map(|path| path.trim_end_matches(last_part(path)));
    let section = match sections.collect::<Vec<_>>()[..] {
        [only] => only,
        _ => "",
    };
    let pointer = format!("/{section}{key}").replace('.', "/");
    *tree.pointer_mut(&pointer).ok_or_else(|| unknown_key(key, &known))? = value;
    Ok(())
}

fn last_part(key: &str) -> &str {
    key.rsplit('.').next().unwrap_or(key)
}

/// The path of every named field.
fn keys(tree: &Value) -> Vec<String> {
    let fields = tree.as_object().into_iter().flatten();
    fields
        .flat_map(|(name, value)| {
            let inner = keys(value).into_iter().map(move |key| format!("{name}.{key}"));
            std::iter::once(name.clone()).chain(inner)
        })
        .collect()
}

fn unknown_key(key: &str, known: &[String]) -> Error {
    let distance = |candidate: &&String| {
        let whole = strsim::damerau_levenshtein(key, candidate);
        whole.min(strsim::damerau_levenshtein(last_part(key), last_part(candidate)))
    };
    let nearest = known.iter().min_by_key(distance).map_or("", String::as_str);
    Error::malformed(format!("unknown key `{key}`; did you mean `{nearest}`?"))
}
