//! Reads a report in the schema of Vulkan Profiles.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::driver::DRIVER_IDS;
use super::vulkan::ENUMERANTS;
use super::{Report, ReportError, normalised};
use crate::Api;

#[derive(Deserialize)]
struct File {
    profiles: BTreeMap<String, Entry>,
    capabilities: BTreeMap<String, Block>,
}

#[derive(Deserialize)]
struct Entry {
    #[serde(rename = "api-version")]
    api_version: String,
    label: Option<String>,
    /// The names of blocks. A list among them holds alternatives, of which none is promised.
    capabilities: Vec<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Block {
    extensions: Map<String, Value>,
    features: Map<String, Value>,
    properties: Map<String, Value>,
    formats: Map<String, Value>,
}

impl Report {
    /// Reads what `vulkaninfo --json` writes, or the "JSON profile" of a report on vulkan.gpuinfo.org.
    pub fn from_json(text: &str) -> Result<Self, ReportError> {
        let malformed = ReportError::Malformed;
        let file: File =
            serde_json::from_str(text).map_err(|error| malformed(error.to_string()))?;
        let entry =
            file.entry().ok_or_else(|| malformed("it does not describe one device".into()))?;
        let minor = entry.api_version.split('.').nth(1).and_then(|it| it.parse::<u8>().ok());
        let minor = minor.ok_or_else(|| malformed("its `api-version` is no version".into()))?;

        let mut report = Self::new(Api::Vulkan);
        // The exports of vulkan.gpuinfo.org name the device only here.
        report.set_text("deviceName", entry.label.as_deref().unwrap_or_default());
        for name in entry.capabilities.iter().filter_map(Value::as_str) {
            let block = file.capabilities.get(name);
            report.add_block(block.ok_or_else(|| malformed(format!("`{name}` is missing")))?);
        }
        // A baseline, such as Android's, has neither.
        for (name, value) in [("apiVersion", 1 << 22 | i64::from(minor) << 12), ("vendorID", 0)] {
            report.numbers.entry(normalised(name)).or_insert(value);
        }
        Ok(report)
    }

    fn add_block(&mut self, block: &Block) {
        block.extensions.keys().for_each(|name| self.add_extension(name));
        for (name, value) in block.features.iter().chain(&block.properties) {
            self.add_member(name, value);
        }
        for (format, structures) in &block.formats {
            let features = &structures["VkFormatProperties"]["bufferFeatures"];
            self.add_member(&format!("{format}.bufferFeatures"), features);
        }
    }

    /// The parser bounds the depth of this recursion.
    fn add_member(&mut self, name: &str, value: &Value) {
        // Vulkan 1.1 has these two under shorter names.
        let name = match name {
            "supportedStages" => "subgroupSupportedStages",
            "supportedOperations" => "subgroupSupportedOperations",
            name => name,
        };
        match value {
            Value::Object(members) => {
                members.iter().for_each(|(name, it)| self.add_member(name, it))
            }
            Value::Array(flags) if flags.iter().all(Value::is_string) => {
                let bits = flags.iter().filter_map(|flag| enumerant(flag.as_str()?));
                self.lower(name, bits.fold(0, |mask, bit| mask | bit).into());
            }
            Value::Array(elements) => {
                for (index, number) in elements.iter().filter_map(Value::as_i64).enumerate() {
                    self.lower(&format!("{name}[{index}]"), number);
                }
            }
            Value::String(text) => match enumerant(text) {
                Some(number) => self.lower(name, number.into()),
                None => self.set_text(name, text),
            },
            Value::Bool(flag) => self.lower(name, (*flag).into()),
            Value::Number(number) => {
                number.as_i64().into_iter().for_each(|it| self.lower(name, it))
            }
            Value::Null => {}
        }
    }

    /// A member can stand in several structures. In older exports of vulkan.gpuinfo.org they disagree,
    /// as an extension's structure has every property true.
    fn lower(&mut self, name: &str, value: i64) {
        let known = self.numbers.entry(normalised(name)).or_insert(value);
        *known = value.min(*known);
    }
}

impl File {
    /// The entry that holds all the others. For a Mac, `vulkaninfo` writes a second that adds the portability subset.
    fn entry(&self) -> Option<&Entry> {
        let fullest = self.profiles.values().max_by_key(|entry| entry.capabilities.len())?;
        let is_part = |entry: &Entry| fullest.capabilities.starts_with(&entry.capabilities);
        self.profiles.values().all(is_part).then_some(fullest)
    }
}

fn enumerant(name: &str) -> Option<u32> {
    let name = name.trim_end_matches("_KHR");
    match name.strip_prefix("VK_DRIVER_ID_") {
        // Any other driver is known to be none of those with faults.
        Some(name) => Some(DRIVER_IDS.iter().find(|id| id.0 == name).map_or(u32::MAX, |id| id.1)),
        None => ENUMERANTS.iter().find(|known| known.0 == name).map(|known| known.1),
    }
}
