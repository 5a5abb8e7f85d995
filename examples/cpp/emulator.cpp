// A small emulator. Its game is a list of cases, which it takes through the pipeline cache up to
// the point where a renderer would call its graphics API.

#include <algorithm>
#include <iostream>
#include <memory>
#include <set>
#include <stdexcept>

#include "gpu.hpp"

namespace {

template <class T> using Owned = std::unique_ptr<T, void (*)(T *)>;

void check(HvError *error) {
    const Owned<HvError> owned(error, hv_error_free);
    if (error) throw std::runtime_error(hv_error_message(error));
}

// Trouble with the cache file never stops the game.
bool warn(HvError *error) {
    const Owned<HvError> owned(error, hv_error_free);
    if (error) std::cerr << "cache file: " << hv_error_message(error) << '\n';
    return error != nullptr;
}

template <class T> T sized() {
    T value{};
    value.size = sizeof value;
    return value;
}

Owned<HvGuest> make_guest(Gpu &gpu) {
    auto callbacks = sized<HvGuestCallbacks>();
    callbacks.user = &gpu;
    callbacks.read_code = [](void *user, HvProgramKind, uint32_t address, uint8_t *out, size_t length) {
        const Bytes &code = static_cast<Gpu *>(user)->code;
        const size_t start = std::min<size_t>(address, code.size());
        length = std::min(length, code.size() - start);
        std::copy_n(code.begin() + start, length, out);
        return length;
    };
    callbacks.constant = [](void *user, HvStage stage, uint8_t bank, uint32_t offset, uint32_t *out) {
        *out = static_cast<Gpu *>(user)->word(stage, bank, offset);
        return true;
    };
    callbacks.texture = [](void *user, HvStage stage, const HvHandleLocation *at, HvTextureInfo *out) {
        const HvTextureInfo *texture = static_cast<Gpu *>(user)->texture(stage, *at);
        if (texture) *out = *texture;
        return texture != nullptr;
    };
    HvGuest *guest;
    check(hv_guest_new(&callbacks, &guest));
    return {guest, hv_guest_free};
}

Owned<HvCache> make_cache(const char *profile_name) {
    HvProfile *profile;
    check(hv_profile_new(profile_name, &profile));
    const Owned<HvProfile> owned(profile, hv_profile_free);
    HvCache *cache;
    check(hv_cache_new(profile, nullptr, &cache));
    return {cache, hv_cache_free};
}

// What the renderer keeps with a variant, for as long as the cache keeps that.
struct HostShaders {
    struct Module {
        HvStage stage;
        // The stage whose constant buffers and textures it binds.
        HvStage guest_stage;
        Bytes code;
        std::vector<HvBinding> layout;
    };
    // One host pipeline, and the command that runs it.
    struct Pass {
        HvPass command;
        std::vector<Module> modules;
    };
    std::vector<Pass> passes;
    // The fixed state of each host pipeline that has been made of them.
    std::set<Bytes> pipelines;

    static HostShaders &of(const HvVariant *variant) {
        void *value = hv_variant_value(variant);
        if (!value) {
            const auto release = [](void *value) { delete static_cast<HostShaders *>(value); };
            value = hv_variant_set_value(variant, new HostShaders(variant), release);
        }
        return *static_cast<HostShaders *>(value);
    }

    explicit HostShaders(const HvVariant *variant) {
        passes.resize(hv_variant_pass_count(variant), {sized<HvPass>(), {}});
        for (size_t index = 0; index < passes.size(); index++) {
            auto &[command, modules] = passes[index];
            check(hv_variant_pass(variant, index, &command));
            while (modules.size() < command.shader_count) {
                modules.push_back(make_module(hv_variant_shader(variant, command.first_shader + modules.size())));
            }
        }
    }

    static Module make_module(const HvShader *shader) {
        auto info = sized<HvShaderInfo>();
        check(hv_shader_info(shader, &info));
        std::vector layout(info.binding_count, sized<HvBinding>());
        for (size_t index = 0; index < layout.size(); index++) {
            check(hv_shader_binding(shader, index, &layout[index]));
        }
        return {info.stage, info.guest_stage, Bytes(info.code, info.code + info.code_size), layout};
    }
};

class Emulator {
public:
    size_t new_pipelines = 0, textures_bound = 0, commands = 0;
    // What the passes of an emulated draw share. It only ever grows.
    uint64_t scratch_bytes = 0;

    explicit Emulator(const char *profile) : cache(make_cache(profile)) {}

    void boot(const char *path) {
        warn(hv_cache_record_to(cache.get(), path));
        HvWarmUp *warm_up;
        if (warn(hv_warm_up_new(cache.get(), path, make_pipelines, nullptr, &warm_up))) return;
        const Owned<HvWarmUp> owned(warm_up, hv_warm_up_free);
        check(hv_warm_up_run(warm_up));
        auto progress = sized<HvProgress>();
        check(hv_warm_up_progress(warm_up, &progress));
        std::cout << progress.warmed << " pipelines warmed up\n";
    }

    void load(const char *folder) {
        gpu.load(folder);
        check(hv_cache_invalidate(cache.get(), 0, static_cast<uint32_t>(gpu.code.size())));
        hv_guest_unbind_programs(guest.get());
        for (const auto &[kind, address] : gpu.programs) {
            check(hv_guest_bind_program(guest.get(), kind, address));
        }
        check(hv_guest_set_state(guest.get(), &gpu.state));
        check(hv_cache_identify(cache.get(), guest.get(), nullptr, &pipeline));
    }

    void draw() {
        const HvVariant *variant;
        check(hv_cache_get(cache.get(), &pipeline, guest.get(), HV_ON_MISS_TRANSLATE, &variant));
        const Owned<const HvVariant> owned(variant, hv_variant_release);
        check(hv_variant_error(variant));

        HostShaders &host = HostShaders::of(variant);
        if (host.pipelines.insert(gpu.target_formats).second) {
            const HvPipelineKey key{HV_KEY_API_ANY, gpu.target_formats.data(), gpu.target_formats.size()};
            check(hv_cache_record_key(cache.get(), &pipeline, guest.get(), &key));
            new_pipelines++;
        }
        for (const auto &[command, modules] : host.passes) {
            if (command.barrier == HV_BARRIER_BEFORE_EMULATION) begin_emulation(command.scratch);
            for (const auto &module : modules) bind(module);
            // Here a renderer puts `command.barrier`, and then the draw or the dispatch that `command.work` names.
            commands += command.for_each_layer ? gpu.layers : 1;
        }
    }

    uint64_t translations() const {
        auto statistics = sized<HvStatistics>();
        check(hv_cache_statistics(cache.get(), &statistics));
        return statistics.translations;
    }

    void save() { warn(hv_cache_flush(cache.get())); }

private:
    Gpu gpu;
    Owned<HvGuest> guest = make_guest(gpu);
    Owned<HvCache> cache;
    HvPipeline pipeline{};
    // The contents of the buffer whose source is HV_SOURCE_KIND_DRAW_DESCRIPTION.
    std::array<uint32_t, HvDRAW_DESCRIPTION_WORDS> description{};

    void begin_emulation(HvScratchSize scratch) {
        uint64_t needed;
        check(hv_guest_draw_scratch_bytes(&gpu.draw, scratch, &needed));
        scratch_bytes = std::max(scratch_bytes, needed);
        check(hv_guest_draw_describe(&gpu.draw, description.data()));
    }

    void bind(const HostShaders::Module &module) {
        for (const HvBinding &binding : module.layout) {
            if (binding.source == HV_SOURCE_KIND_HANDLE) {
                textures_bound += gpu.texture(module.guest_stage, binding.handle) != nullptr;
            } else if (binding.source == HV_SOURCE_KIND_ATTRIBUTE && !gpu.draw.attributes[binding.number].stride) {
                throw std::runtime_error("the draw lacks an attribute that its shader reads");
            }
        }
    }

    static void make_pipelines(void *, const HvWarmed *warmed) noexcept {
        if (warmed->damage) std::cerr << warmed->damage << '\n';
        for (size_t index = 0; index < warmed->key_count; index++) {
            const HvPipelineKey &key = warmed->keys[index];
            HostShaders::of(warmed->variant).pipelines.emplace(key.bytes, key.bytes + key.length);
        }
    }
};

}  // namespace

int main(int count, char **arguments) try {
    if (count < 3) throw std::runtime_error("usage: emulator PROFILE CACHE_FILE CASE...");
    Emulator emulator(arguments[1]);
    emulator.boot(arguments[2]);
    const uint64_t at_boot = emulator.translations();
    for (int index = 3; index < count; index++) {
        emulator.load(arguments[index]);
        emulator.draw();
    }
    emulator.save();
    std::cout << count - 3 << " draws bound " << emulator.textures_bound << " textures\n"
              << emulator.translations() - at_boot << " translations and " << emulator.new_pipelines
              << " new pipelines during the draws\n"
              << emulator.commands << " host commands and " << emulator.scratch_bytes << " bytes of scratch\n";
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
