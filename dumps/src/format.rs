//! The kinds of file, and telling them apart.

use std::fmt;
use std::path::Path;

use crate::companion::has_extension;
use crate::decode_text;
use crate::readers::{
    assembly, bfsha, bnsh, cubin, dksh, glslc, nso, nvn, packed, raw, ryujinx, sarc, yuzu,
};
use crate::text::is_text;

macro_rules! formats {
    ($($variant:ident $name:literal $description:literal,)*) => {
        /// A kind of file that holds shaders. It prints as its description.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum FileFormat { $(#[doc = $description] $variant,)* }

        impl FileFormat {
            /// Every format.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The name that selects it.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// What it is, in a few words.
            pub const fn description(self) -> &'static str {
                match self { $(Self::$variant => $description,)* }
            }
        }
    };
}

formats! {
    Case "case" "A case folder",
    Assembly "asm" "Assembly text",
    Code "raw" "Code without a program header",
    Program "sph" "Code after a program header",
    Dksh "dksh" "DKSH",
    Cubin "cubin" "A CUDA cubin",
    Nvn "nvn" "An NVN code blob",
    NvnPair "nvn-pair" "An NVN pair file",
    NvnSized "nvn-sized" "NVN code and control, each after its size",
    Glslc "glslc" "GLSLC output",
    Bnsh "bnsh" "BNSH",
    Bfsha "bfsha" "BFSHA",
    Yuzu "yuzu" "A pipeline cache of yuzu, Eden, Citron or ruzu",
    Ryujinx "ryujinx" "A guest cache of Ryujinx",
    Packed "packed" "Yaz0 or Zstandard around any other format",
    Scan "scan" "Any other file, searched for programs and their containers",
    Sarc "sarc" "A SARC archive",
    Nso "nso" "An NSO executable",
}

impl fmt::Display for FileFormat {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.description())
    }
}

impl FileFormat {
    /// The format of a file that starts with `head`. What has no other is left to a scan.
    pub(crate) fn detect(path: &Path, head: &[u8]) -> Self {
        let magics: [(&[u8], _); _] = [
            (dksh::MAGIC, Self::Dksh),
            (&glslc::MAGIC, Self::Glslc),
            (bnsh::MAGIC, Self::Bnsh),
            (bfsha::MAGIC, Self::Bfsha),
            (sarc::MAGIC, Self::Sarc),
            (nso::MAGIC, Self::Nso),
            (yuzu::MAGIC, Self::Yuzu),
            (ryujinx::PIPELINES_MAGIC, Self::Ryujinx),
            (ryujinx::PROGRAMS_MAGIC, Self::Ryujinx),
        ];
        let is_sized = |(_, control): (_, &[u8])| control.starts_with(&nvn::CONTROL_MAGIC);
        if is_text(head) {
            let is_assembly = assembly::matches(path, &decode_text(head));
            if is_assembly { Self::Assembly } else { Self::Scan }
        } else if let Some(&(_, format)) = magics.iter().find(|it| head.starts_with(it.0)) {
            format
        } else if cubin::matches(head) {
            Self::Cubin
        } else if packed::matches(head) {
            Self::Packed
        } else if nvn::matches_code(head) {
            Self::Nvn
        } else if nvn::matches_pair(head) {
            Self::NvnPair
        } else if nvn::sized_blobs(head).is_ok_and(is_sized) {
            Self::NvnSized
        } else if raw::matches_program(head) {
            Self::Program
        } else if has_extension(path, "ash") || raw::matches_code(head) {
            Self::Code
        } else {
            Self::Scan
        }
    }
}
