//! The directives that spell a program header.

use crate::error::excerpt;
use crate::syntax::{Scanner, letters, parse_letters};
use crate::{AssemblyErrorKind, Interpolation, OutputTopology, ProgramHeader, Stage};

type Result<T> = std::result::Result<T, AssemblyErrorKind>;

const STAGES: [(&str, Option<Stage>); 6] = [
    ("vertex", Some(Stage::Vertex)),
    ("tess_control", Some(Stage::TessellationControl)),
    ("tess_eval", Some(Stage::TessellationEvaluation)),
    ("geometry", Some(Stage::Geometry)),
    ("fragment", Some(Stage::Fragment)),
    ("compute", None),
];

const TOPOLOGIES: [(&str, OutputTopology); 3] = [
    ("points", OutputTopology::Points),
    ("line_strip", OutputTopology::LineStrip),
    ("triangle_strip", OutputTopology::TriangleStrip),
];

const INTERPOLATIONS: [(&str, Interpolation); 3] = [
    ("flat", Interpolation::Flat),
    ("perspective", Interpolation::Perspective),
    ("linear", Interpolation::Linear),
];

/// Each name with its address, its components, and how many of it there are.
const ATTRIBUTES: [(&str, u32, u32, u32); 18] = [
    ("primitive_id", 0x60, 1, 1),
    ("layer", 0x64, 1, 1),
    ("viewport_index", 0x68, 1, 1),
    ("point_size", 0x6c, 1, 1),
    ("position", 0x70, 4, 1),
    ("generic", 0x80, 4, 32),
    ("front_color", 0x280, 4, 1),
    ("front_secondary_color", 0x290, 4, 1),
    ("back_color", 0x2a0, 4, 1),
    ("back_secondary_color", 0x2b0, 4, 1),
    ("clip_distance", 0x2c0, 1, 8),
    ("point_coord", 0x2e0, 2, 1),
    ("fog_coord", 0x2e8, 1, 1),
    ("tess_coord", 0x2f0, 2, 1),
    ("instance_id", 0x2f8, 1, 1),
    ("vertex_id", 0x2fc, 1, 1),
    ("tex_coord", 0x300, 4, 10),
    ("viewport_mask", 0x3a0, 1, 1),
];

const COMPONENTS: &str = "xyzw";
const CHANNELS: &str = "rgba";

/// A named scalar or vector of attributes.
struct Attribute {
    name: String,
    address: u32,
    components: u32,
}

impl Attribute {
    fn all() -> impl Iterator<Item = Self> {
        ATTRIBUTES.into_iter().flat_map(|(name, first, components, count)| {
            (0..count).map(move |index| Self {
                name: if count == 1 { name.to_owned() } else { format!("{name}{index}") },
                address: first + 4 * components * index,
                components,
            })
        })
    }

    /// Each component's bit and address.
    fn components(&self) -> impl Iterator<Item = (u32, u32)> + use<> {
        (0..self.components).map(|component| 1 << component).zip((self.address..).step_by(4))
    }

    /// The name with the components whose addresses pass the test, if any do.
    fn spell(&self, is_member: impl Fn(u32) -> bool) -> Option<String> {
        match self
            .components()
            .filter(|&(_, address)| is_member(address))
            .map(|(bit, _)| bit)
            .sum::<u32>()
        {
            0 => None,
            mask if mask.count_ones() == self.components => Some(self.name.clone()),
            mask => Some(format!("{}.{}", self.name, letters(COMPONENTS, mask))),
        }
    }
}

/// The header that the argument of `.stage` starts; compute has none.
pub(crate) fn stage(text: &mut Scanner) -> Result<Option<ProgramHeader>> {
    Ok(keyword(text, &STAGES)?.map(ProgramHeader::new))
}

/// Whether `name`, in lower case, is a directive that changes the header.
pub(crate) fn exists(name: &str) -> bool {
    matches!(name, "input" | "output" | "color" | "topology" | "header_word")
        || ProgramHeader::new(Stage::Fragment).fields().any(|(field, _)| field == name)
}

/// Carries out a directive that [`exists`].
pub(crate) fn apply(header: &mut ProgramHeader, name: &str, text: &mut Scanner) -> Result<()> {
    let missing =
        AssemblyErrorKind::NotInHeader(excerpt(format!(".{name} {}", text.rest()).trim()));
    let fits = match name {
        "input" => {
            let addresses = attributes(text)?;
            let interpolation = if text.is_empty() {
                Interpolation::Perspective
            } else {
                keyword(text, &INTERPOLATIONS)?
            };
            addresses.into_iter().all(|address| header.add_input(address, interpolation))
        }
        "output" => attributes(text)?.into_iter().all(|address| header.add_output(address)),
        "color" => {
            let target = number(text, ProgramHeader::COLOR_TARGETS - 1)?;
            header.set_color_mask(target, parse_letters(CHANNELS, text).unwrap_or(0b1111) as u8)
        }
        "topology" => {
            header.set_output_topology(keyword(text, &TOPOLOGIES)?);
            true
        }
        "header_word" => {
            let word = number(text, ProgramHeader::SIZE as u32 / 4 - 1)?;
            header.set((32 * word, 32), number(text, u32::MAX)?);
            true
        }
        _ => {
            let (_, place @ (_, width)) =
                header.fields().find(|&(field, _)| field == name).ok_or(missing.clone())?;
            header.set(
                place,
                if width == 1 && text.is_empty() { 1 } else { number(text, (1 << width) - 1)? },
            );
            true
        }
    };
    if fits { Ok(()) } else { Err(missing) }
}

/// A comma-separated list of names such as `generic0.xy`, or of addresses.
fn attributes(text: &mut Scanner) -> Result<Vec<u32>> {
    let mut addresses = Vec::new();
    loop {
        let found = text.attempt(|text| {
            if let Some(address) = text.integer() {
                return address.is_multiple_of(4).then(|| vec![address]);
            }
            let name = text.word()?;
            let attribute = Attribute::all().find(|known| known.name.eq_ignore_ascii_case(name))?;
            let alphabet = &COMPONENTS[..attribute.components as usize];
            let mask = if text.eat(".") { parse_letters(alphabet, text)? } else { u32::MAX };
            Some(
                attribute
                    .components()
                    .filter(|(bit, _)| mask & bit != 0)
                    .map(|(_, address)| address)
                    .collect(),
            )
        });
        addresses.extend(found.ok_or_else(|| {
            AssemblyErrorKind::unexpected(
                "an attribute such as position, generic0.xy or 0x2fc",
                text.0,
            )
        })?);
        if !text.eat(",") {
            return Ok(addresses);
        }
    }
}

fn number(text: &mut Scanner, limit: u32) -> Result<u32> {
    let found = text.attempt(|text| text.integer().filter(|&value| value <= limit));
    found.ok_or_else(|| AssemblyErrorKind::unexpected(format!("a number up to {limit}"), text.0))
}

fn keyword<T: Copy>(text: &mut Scanner, known: &[(&str, T)]) -> Result<T> {
    let found = text.attempt(|text| {
        let word = text.word()?;
        known.iter().find(|(name, _)| name.eq_ignore_ascii_case(word))
    });
    found.map(|&(_, value)| value).ok_or_else(|| {
        let names: Vec<_> = known.iter().map(|&(name, _)| name).collect();
        AssemblyErrorKind::unexpected(format!("one of {}", names.join(", ")), text.0)
    })
}

fn name_of<T: PartialEq>(known: &[(&'static str, T)], value: T) -> &'static str {
    known.iter().find(|(_, known)| *known == value).map_or("", |&(name, _)| name)
}

/// The lines that assemble to exactly `header`.
pub(crate) fn print(header: &ProgramHeader) -> Vec<String> {
    let stage = header.stage().unwrap_or(Stage::Vertex);
    let mut directives = describe(header);
    // Whatever the named directives leave out is given as whole words.
    let mut rebuilt = ProgramHeader::new(stage);
    directives
        .retain(|(name, arguments)| apply(&mut rebuilt, name, &mut Scanner(arguments)).is_ok());
    for word in 0..ProgramHeader::SIZE as u32 / 4 {
        let place = (32 * word, 32);
        if header.get(place) != rebuilt.get(place) {
            directives.push(("header_word", format!("{word} {:#010x}", header.get(place))));
        }
    }
    directives.insert(0, ("stage", name_of(&STAGES, Some(stage)).to_owned()));
    directives
        .iter()
        .map(|(name, arguments)| format!(".{name} {arguments}").trim_end().to_owned())
        .collect()
}

/// The name and arguments of a directive for everything in `header` that has one.
fn describe(header: &ProgramHeader) -> Vec<(&'static str, String)> {
    let mut directives = Vec::new();
    for (name, place) in header.fields().filter(|&(_, place)| header.get(place) != 0) {
        directives
            .push((name, if place.1 == 1 { String::new() } else { header.get(place).to_string() }));
    }
    directives.extend(
        header
            .output_topology()
            .map(|topology| ("topology", name_of(&TOPOLOGIES, topology).to_owned())),
    );
    for attribute in Attribute::all() {
        let plain = attribute.spell(|address| {
            header.reads_attribute(address) && header.interpolation(address).is_none()
        });
        directives.extend(plain.map(|members| ("input", members)));
        for (name, mode) in INTERPOLATIONS {
            let members = attribute.spell(|address| header.interpolation(address) == Some(mode));
            directives.extend(members.map(|members| ("input", format!("{members} {name}"))));
        }
    }
    let outputs = Attribute::all()
        .filter_map(|attribute| attribute.spell(|address| header.writes_attribute(address)));
    directives.extend(outputs.map(|members| ("output", members)));
    for target in (0..ProgramHeader::COLOR_TARGETS).filter(|&target| header.color_mask(target) != 0)
    {
        directives.push((
            "color",
            format!("{target} {}", letters(CHANNELS, header.color_mask(target).into())),
        ));
    }
    directives
}
