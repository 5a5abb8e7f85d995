#include "gpu.hpp"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <string>

#include <nlohmann/json.hpp>

using nlohmann::json;

namespace {

const std::map<std::string, HvStage> stages = {
    {"vertex", HV_STAGE_VERTEX},       {"tess_control", HV_STAGE_TESS_CONTROL},
    {"tess_eval", HV_STAGE_TESS_EVAL}, {"geometry", HV_STAGE_GEOMETRY},
    {"fragment", HV_STAGE_FRAGMENT},   {"compute", HV_STAGE_COMPUTE},
};

// By the stage.
const HvProgramKind program_kinds[] = {
    HV_PROGRAM_KIND_VERTEX,   HV_PROGRAM_KIND_TESS_CONTROL, HV_PROGRAM_KIND_TESS_EVAL,
    HV_PROGRAM_KIND_GEOMETRY, HV_PROGRAM_KIND_FRAGMENT,     HV_PROGRAM_KIND_COMPUTE,
};

const std::map<std::string, HvDimension> dimensions = {
    {"1d", HV_DIMENSION_D1},         {"1d_array", HV_DIMENSION_D1_ARRAY},
    {"2d", HV_DIMENSION_D2},         {"2d_array", HV_DIMENSION_D2_ARRAY},
    {"cube", HV_DIMENSION_CUBE},     {"cube_array", HV_DIMENSION_CUBE_ARRAY},
    {"3d", HV_DIMENSION_D3},         {"buffer", HV_DIMENSION_BUFFER},
};

struct Format {
    HvFormat format;
    uint8_t components, bits;
    HvEncoding encoding;

    HvComponentType type() const {
        return encoding == HV_ENCODING_UINT   ? HV_COMPONENT_TYPE_UINT
               : encoding == HV_ENCODING_SINT ? HV_COMPONENT_TYPE_SINT
                                              : HV_COMPONENT_TYPE_FLOAT;
    }

    HvAttributeType attribute_type() const {
        return encoding == HV_ENCODING_UINT   ? HV_ATTRIBUTE_TYPE_UINT
               : encoding == HV_ENCODING_SINT ? HV_ATTRIBUTE_TYPE_SINT
                                              : HV_ATTRIBUTE_TYPE_FLOAT;
    }
};

const std::map<std::string, Format> formats = {
    {"rgba8_unorm", {HV_FORMAT_RGBA8_UNORM, 4, 8, HV_ENCODING_UNORM}},
    {"rgba8_snorm", {HV_FORMAT_RGBA8_SNORM, 4, 8, HV_ENCODING_SNORM}},
    {"rgba16_float", {HV_FORMAT_RGBA16_FLOAT, 4, 16, HV_ENCODING_FLOAT}},
    {"r32_float", {HV_FORMAT_R32_FLOAT, 1, 32, HV_ENCODING_FLOAT}},
    {"rg32_float", {HV_FORMAT_RG32_FLOAT, 2, 32, HV_ENCODING_FLOAT}},
    {"rgb32_float", {HV_FORMAT_RGB32_FLOAT, 3, 32, HV_ENCODING_FLOAT}},
    {"rgba32_float", {HV_FORMAT_RGBA32_FLOAT, 4, 32, HV_ENCODING_FLOAT}},
    {"d32_float", {HV_FORMAT_D32_FLOAT, 1, 32, HV_ENCODING_FLOAT}},
    {"rgba8_uint", {HV_FORMAT_RGBA8_UINT, 4, 8, HV_ENCODING_UINT}},
    {"rgba16_uint", {HV_FORMAT_RGBA16_UINT, 4, 16, HV_ENCODING_UINT}},
    {"r32_uint", {HV_FORMAT_R32_UINT, 1, 32, HV_ENCODING_UINT}},
    {"rgba32_uint", {HV_FORMAT_RGBA32_UINT, 4, 32, HV_ENCODING_UINT}},
    {"rgba8_sint", {HV_FORMAT_RGBA8_SINT, 4, 8, HV_ENCODING_SINT}},
    {"r32_sint", {HV_FORMAT_R32_SINT, 1, 32, HV_ENCODING_SINT}},
    {"rgba32_sint", {HV_FORMAT_RGBA32_SINT, 4, 32, HV_ENCODING_SINT}},
};

const std::map<std::string, HvTopology> draw_topologies = {
    {"points", HV_TOPOLOGY_POINTS},
    {"lines", HV_TOPOLOGY_LINES},
    {"lines_adjacency", HV_TOPOLOGY_LINES_ADJACENCY},
    {"triangles", HV_TOPOLOGY_TRIANGLES},
    {"triangle_strip", HV_TOPOLOGY_TRIANGLE_STRIP},
    {"triangles_adjacency", HV_TOPOLOGY_TRIANGLES_ADJACENCY},
    {"patches", HV_TOPOLOGY_PATCHES},
};

const std::map<std::string, HvInputTopology> topologies = {
    {"points", HV_INPUT_TOPOLOGY_POINTS},
    {"lines", HV_INPUT_TOPOLOGY_LINES},
    {"isolines", HV_INPUT_TOPOLOGY_LINES},
    {"lines_adjacency", HV_INPUT_TOPOLOGY_LINES_ADJACENCY},
    {"triangles", HV_INPUT_TOPOLOGY_TRIANGLES},
    {"triangle_strip", HV_INPUT_TOPOLOGY_TRIANGLES},
    {"quads", HV_INPUT_TOPOLOGY_TRIANGLES},
    {"triangles_adjacency", HV_INPUT_TOPOLOGY_TRIANGLES_ADJACENCY},
};

const std::map<std::string, HvTessellationPrimitive> domains = {
    {"isolines", HV_TESSELLATION_PRIMITIVE_ISOLINES},
    {"triangles", HV_TESSELLATION_PRIMITIVE_TRIANGLES},
    {"quads", HV_TESSELLATION_PRIMITIVE_QUADS},
};

const std::map<std::string, HvTessellationSpacing> spacings = {
    {"equal", HV_TESSELLATION_SPACING_EQUAL},
    {"fractional_odd", HV_TESSELLATION_SPACING_FRACTIONAL_ODD},
    {"fractional_even", HV_TESSELLATION_SPACING_FRACTIONAL_EVEN},
};

Bytes read_file(const std::filesystem::path &path) {
    std::ifstream file(path, std::ios::binary);
    if (!file) throw std::runtime_error("cannot read " + path.string());
    return Bytes(std::istreambuf_iterator<char>(file), {});
}

// Bytes past the end read as zero.
uint32_t word_at(const Bytes &bytes, size_t offset) {
    uint32_t word = 0;
    if (offset + 4 <= bytes.size()) std::memcpy(&word, &bytes[offset], 4);
    return word;
}

Bytes range(const Bytes &bytes, uint32_t offset, uint32_t length) {
    if (size_t{offset} + length > bytes.size()) throw std::runtime_error("a file is cut off");
    return Bytes(bytes.begin() + offset, bytes.begin() + offset + length);
}

void load_stage(Gpu &gpu, const json &description, const Bytes &dksh, const Bytes &data) {
    const HvStage stage = stages.at(description.at("stage"));
    const Bytes section = range(dksh, word_at(dksh, 0x08), word_at(dksh, 0x0c));
    const uint32_t entry = word_at(dksh, word_at(dksh, 0x10) + size_t{4});
    gpu.programs[program_kinds[stage]] = static_cast<uint32_t>(gpu.code.size()) + entry;
    gpu.code.insert(gpu.code.end(), section.begin(), section.end());

    gpu.state.stages[stage].has_bank_sizes = true;
    for (const auto &[name, blob] : description.at("constant_buffers").items()) {
        const unsigned long slot = std::stoul(name);
        gpu.banks[stage].at(slot) = range(data, blob.at(0), blob.at(1));
        gpu.state.stages[stage].bank_sizes[slot] = blob.at(1);
    }
    gpu.state.early_fragment_tests |= description.value("early_fragment_tests", false);
    if (stage == HV_STAGE_COMPUTE) {
        for (size_t axis = 0; axis < 3; axis++) {
            gpu.state.workgroup_size[axis] = description.at("workgroup_size").at(axis);
        }
        gpu.state.shared_memory_size = description.at("shared_memory_size");
        gpu.state.local_memory_size = description.at("local_memory_size");
    }
}

void load_draw(Gpu &gpu, const json &draw) {
    HvPipelineState &state = gpu.state;
    for (uint32_t &type : state.attribute_types) type = HV_ATTRIBUTE_TYPE_DISABLED;
    for (const json &attribute : draw.value("attributes", json::array())) {
        const size_t location = attribute.at("location");
        const Format &format = formats.at(attribute.at("format"));
        state.attribute_types[location % 32] = format.attribute_type();
        HvVertexAttribute &place = gpu.draw.attributes[location % 32];
        place.stride = format.components * format.bits / 8;
        place.divisor = attribute.value("per_instance", false);
        place.encoding = format.encoding;
        std::fill_n(place.bits, format.components, format.bits);
    }
    gpu.draw.size = sizeof gpu.draw;
    gpu.draw.topology = draw_topologies.at(draw.at("topology"));
    gpu.draw.vertices = draw.at("vertex_count");
    gpu.draw.instances = draw.value("instance_count", 1u);
    gpu.draw.first = draw.value("first_vertex", 0u);
    gpu.draw.first_instance = draw.value("first_instance", 0u);
    gpu.layers = draw.at("size").at(2);
    for (const json &name : draw.at("color_targets")) {
        const size_t target = gpu.target_formats.size() % 8;
        state.bound_targets |= 1 << target;
        state.target_types[target] = formats.at(name).type();
        gpu.target_formats.push_back(static_cast<uint8_t>(formats.at(name).format));
    }
    state.has_clip_distances = true;
    state.clip_distances = (1 << draw.value("clip_distances", 0u) % 9) - 1;
    if (const auto mode = draw.find("tessellation"); mode != draw.end()) {
        state.input_topology = topologies.at(mode->at("primitive"));
        state.tessellation_primitive = domains.at(mode->at("primitive"));
        state.tessellation_spacing = spacings.at(mode->at("spacing"));
        state.tessellation_clockwise = mode->at("clockwise");
    } else {
        state.input_topology = topologies.at(draw.at("topology"));
    }
}

}  // namespace

void Gpu::load(const std::filesystem::path &folder) {
    const json description = json::parse(read_file(folder / "case.json"));
    const Bytes data = read_file(folder / "data.bin");
    *this = {};
    state.size = sizeof state;
    state.texture_handle_bank = description.value("texture_handle_buffer", 0);
    state.has_literal_bank = true;
    state.literal_bank = 1;
    for (const json &stage : description.at("stages")) {
        load_stage(*this, stage, read_file(folder / stage.at("file").get<std::string>()), data);
    }
    for (const json &texture : description.value("textures", json::array())) {
        HvTextureInfo &info = texture_pool[texture.at("index")];
        info.dimension = dimensions.at(texture.at("type"));
        info.format = formats.at(texture.at("format")).format;
    }
    if (description.contains("draw")) load_draw(*this, description["draw"]);
}

uint32_t Gpu::word(HvStage stage, uint8_t bank, uint32_t offset) const {
    return bank < banks[stage].size() ? word_at(banks[stage][bank], offset) : 0;
}

const HvTextureInfo *Gpu::texture(HvStage stage, const HvHandleLocation &handle) const {
    const auto bits = [&](const HvHandlePart &part) -> uint32_t {
        if (part.mask == 0) {
            return uint32_t{part.address.offset} << part.shift;
        }
        return (word(stage, part.address.bank, part.address.offset) << part.shift) & part.mask;
    };
    const auto found = texture_pool.find((bits(handle.first) | bits(handle.second)) & 0xfffff);
    return found == texture_pool.end() ? nullptr : &found->second;
}
