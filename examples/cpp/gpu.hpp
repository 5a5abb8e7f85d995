// The guest GPU of the example: its code region and registers, filled from cases.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <vector>

#include <heaviside.h>

using Bytes = std::vector<uint8_t>;

struct Gpu {
    Bytes code;
    std::map<HvProgramKind, uint32_t> programs;
    // By stage and slot.
    std::array<std::array<Bytes, 18>, 6> banks;
    std::map<uint32_t, HvTextureInfo> texture_pool;
    HvPipelineState state{};
    // What only a host without a geometry stage or transform feedback needs to be told.
    HvGuestDraw draw{};
    uint32_t layers = 1;
    // What a host pipeline depends on beside its shaders.
    Bytes target_formats;

    // Sets everything up for a case whose programs are DKSH files, overwriting the code region.
    void load(const std::filesystem::path &folder);

    uint32_t word(HvStage stage, uint8_t bank, uint32_t offset) const;
    // Null if the handle names nothing.
    const HvTextureInfo *texture(HvStage stage, const HvHandleLocation &handle) const;
};
