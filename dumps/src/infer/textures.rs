//! The types of textures, from the settings, the file and the code, in that order.

use std::collections::{BTreeMap, BTreeSet};

use heaviside::{
    Compiler, ComponentType, ConstantAddress, Dimension, Format, Guest, HandleLocation,
    PipelineState, ProgramKind, Snapshot, Stage, TextureInfo,
};

use super::evidence::TextureUse;
use super::{Log, Subject, spelling};
use crate::TextureSetting;
use crate::draft::TextureFacts;

type Table = BTreeMap<HandleLocation, TextureInfo>;

pub(super) fn add(
    snapshot: &mut Snapshot,
    subjects: &[Subject],
    given: &[TextureSetting],
    log: &mut Log,
) {
    let known = Known { snapshot, subjects, given };
    let mut tables: Vec<_> = subjects.iter().map(|it| (it.stage(), known.bound(it, log))).collect();
    let bindless = || subjects.iter().filter(|it| it.evidence.has_bindless_textures);
    let is_recorded = |subject: &Subject| {
        let textures = &subject.program.textures;
        !(given.is_empty() && textures.by_handle.is_empty() && textures.by_place.is_empty())
    };
    for subject in bindless() {
        log.always(subject.stage(), "textures", "bindless textures that nothing describes hold floats, in the shape that their instructions name");
    }
    if bindless().any(is_recorded) {
        // Only a translation finds where these handles lie.
        let stages = Compiler::new().snapshot(&known).stages;
        tables.splice(..0, stages.into_iter().map(|(stage, it)| (stage, it.textures)));
    }
    for (stage, table) in tables.into_iter().filter(|(_, table)| !table.is_empty()) {
        snapshot.stages.entry(stage).or_default().textures.extend(table);
    }
}

/// A guest that answers for textures from the settings and the file.
struct Known<'a> {
    snapshot: &'a Snapshot,
    subjects: &'a [Subject<'a>],
    given: &'a [TextureSetting],
}

impl Known<'_> {
    fn facts(&self, stage: Stage, location: &HandleLocation) -> TextureFacts {
        let ConstantAddress { bank, offset } = location.first.address;
        let is_bound = bank == self.snapshot.state.texture_handle_bank;
        let given = self.given.iter().rfind(|it| {
            location.first.as_constant().is_none()
                && it.offset == offset
                && it.bank.map_or(is_bound, |it| it == bank)
                && it.stage.is_none_or(|it| it == stage)
        });
        if let Some(&TextureSetting { dimension, format, unnormalized, .. }) = given {
            return TextureFacts { dimension: Some(dimension), format: Some(format), unnormalized };
        }
        let mut is_complete = true;
        let handle = location.resolve(0, |bank, offset| {
            let word = self.snapshot.constant(stage, bank, offset);
            is_complete &= word.is_some();
            word.unwrap_or(0)
        });
        let mut programs = self.subjects.iter().filter(|it| it.stage() == stage);
        let recorded = programs.find_map(|subject| {
            let textures = &subject.program.textures;
            let parts = std::iter::once(location.first).chain(location.second);
            let by_place = parts.filter(|part| part.as_constant().is_none()).find_map(|part| {
                let ConstantAddress { bank, offset } = part.address;
                let is_bound = bank == self.snapshot.state.texture_handle_bank;
                let bound = || textures.by_place.get(&(None, offset)).filter(|_| is_bound);
                textures.by_place.get(&(Some(bank), offset)).or_else(bound)
            });
            by_place.or(textures.by_handle.get(&handle).filter(|_| is_complete))
        });
        recorded.copied().unwrap_or_default()
    }

    /// The textures that a program names by their place in the buffer of handles.
    fn bound(&self, subject: &Subject, log: &mut Log) -> Table {
        let (stage, bank) = (subject.stage(), self.snapshot.state.texture_handle_bank);
        let (mut table, mut plain) = (Table::new(), BTreeSet::new());
        for (&word, usage) in &subject.evidence.textures {
            let offset = word.wrapping_mul(4);
            let location = HandleLocation::at(ConstantAddress { bank, offset });
            let facts = self.facts(stage, &location);
            let (dimension, is_shape_guessed) = match facts.dimension {
                Some(dimension) => (dimension, false),
                None => likeliest_shape(usage),
            };
            let integers = usage.integer_type.filter(|_| facts.format.is_none() && !usage.is_image);
            let format = facts.format.unwrap_or(match integers {
                Some(ComponentType::Uint) => Format::Rgba32Uint,
                Some(ComponentType::Sint) => Format::Rgba32Sint,
                _ => Format::Rgba32Float,
            });
            if is_shape_guessed || integers.is_some() {
                let (shape, texels) = (spelling(dimension), spelling(format.component_type()));
                log.always(
                    stage,
                    "textures",
                    format!("the texture at c[{bank}][{offset:#x}] is {shape}, of {texels}"),
                );
            } else if facts.format.is_none() {
                plain.insert(offset);
            }
            // An image is best left without a format that nobody gave.
            if facts.format.is_some() || !usage.is_image {
                let info = TextureInfo::new(dimension, format);
                let (unnormalized, multisample) = (facts.unnormalized, usage.is_multisample);
                table.insert(
                    location,
                    info.with_unnormalized(unnormalized).with_multisample(multisample),
                );
            }
        }
        if !plain.is_empty() {
            let places: Vec<_> = plain.iter().map(|offset| format!("{offset:#x}")).collect();
            log.always(
                stage,
                "textures",
                format!(
                    "the textures and images at {} of c[{bank}] hold floats",
                    places.join(", ")
                ),
            );
        }
        table
    }
}

/// The shape, and whether the code allows another.
fn likeliest_shape(usage: &TextureUse) -> (Dimension, bool) {
    match usage.dimension {
        _ if usage.is_like_buffer => (Dimension::Buffer, true),
        Some(dimension) => (dimension, false),
        None if usage.size_mask & 0b100 != 0 => (Dimension::D3, true),
        None => (Dimension::D2, true),
    }
}

impl Guest for Known<'_> {
    fn program_address(&self, program: ProgramKind) -> Option<u32> {
        self.snapshot.program_address(program)
    }

    fn read_code(&self, program: ProgramKind, offset: u32, buffer: &mut [u8]) -> usize {
        self.snapshot.read_code(program, offset, buffer)
    }

    fn constant(&self, stage: Stage, bank: u8, offset: u32) -> Option<u32> {
        self.snapshot.constant(stage, bank, offset)
    }

    fn texture(&self, stage: Stage, handle: &HandleLocation) -> Option<TextureInfo> {
        let TextureFacts { dimension, format, unnormalized } = self.facts(stage, handle);
        let info = TextureInfo::new(
            dimension.unwrap_or(Dimension::D2),
            format.unwrap_or(Format::Rgba32Float),
        );
        (dimension.is_some() || format.is_some()).then_some(info.with_unnormalized(unnormalized))
    }

    fn state(&self) -> &PipelineState {
        self.snapshot.state()
    }
}
