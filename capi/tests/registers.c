// The guest of registers. The folder has vertex.bin, whose position is the literal at c[1][0],
// fragment.bin, which samples the texture at c[2][4], and compute.bin, which stores through the
// descriptor at c[0][0x310].

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <heaviside.h>

#define SIZED(type, name) type name = {.size = sizeof(type)}
#define OK(call) expect(call, HV_ERROR_CODE_NONE, __LINE__)
#define FAILS(call, code) expect(call, HV_ERROR_CODE_##code, __LINE__)
#define REGISTER(method) registers[(method) / 4]
#define WORD(address) memory[(address) / 4]

enum { VERTEX = 0x1000, FRAGMENT = 0x1400, COMPUTE = 0x1800, POOL = 0x2000, BANK = 0x3000 };
enum { COUNT = 0xe00, TRIANGLES = 4, RGBA8_UNORM = 0x108, RGBA8_UINT = 0x208 };

static uint32_t registers[COUNT], memory[0x1000];
static int reads, reads_ahead;

static void expect(HvError *error, HvErrorCode code, int line) {
    if (hv_error_code(error) != code) {
        fprintf(stderr, "line %d: \"%s\"\n", line, hv_error_message(error));
        exit(1);
    }
    hv_error_free(error);
}

static size_t read_memory(void *user, uint64_t address, uint8_t *out, size_t length) {
    assert(address + length <= sizeof memory);
    memcpy(out, (uint8_t *)user + address, length);
    reads++;
    return length;
}

static size_t refuse(void *user, uint64_t address, uint8_t *out, size_t length) {
    assert(user == memory && address >= VERTEX && out && length);
    reads_ahead++;
    return 0;
}

static void load(const char *name, uint32_t address) {
    FILE *file = fopen(name, "rb");
    assert(file && fread(&WORD(address), 1, 0x400, file));
    fclose(file);
}

static HvGuest *make_guest(void) {
    HvGuest *guest = NULL;
    SIZED(HvRegisterOptions, options);
    FAILS(hv_guest_of_registers(&options, &guest), ARGUMENT);
    options.user = memory;
    options.read = read_memory;
    options.read_ahead = refuse;
    OK(hv_guest_of_registers(&options, &guest));
    FAILS(hv_guest_bind_program(guest, HV_PROGRAM_KIND_VERTEX, 0), ARGUMENT);
    return guest;
}

static const HvVariant *track(HvCache *cache, HvTracker *tracker, HvGuest *guest, uint32_t written) {
    const HvVariant *variant;
    uint32_t changes = hv_guest_take_changes(guest) | written;
    reads = 0;
    OK(hv_cache_track(cache, tracker, guest, changes, HV_ON_MISS_TRANSLATE, &variant));
    OK(hv_variant_error(variant));
    return variant;
}

static void draw(HvCache *cache, const HvProfile *profile) {
    HvGuest *guest = make_guest();
    HvTracker *tracker;
    HvPipeline pipeline;
    OK(hv_tracker_new(NULL, &tracker));
    FAILS(hv_tracker_pipeline(tracker, &pipeline), ARGUMENT);

    REGISTER(0x2044) = VERTEX, REGISTER(0x2140) = 0x51, REGISTER(0x2144) = FRAGMENT;
    REGISTER(0x192c) = 1, REGISTER(0x121c) = 1, REGISTER(0x0810) = 0xd5;
    REGISTER(0x12ec) = 1, REGISTER(0x1314) = 0x201, REGISTER(0x1310) = 0x3f000000;
    assert(hv_register_is_loaded(0x1310 / 4) && !hv_register_is_loaded(0x1618 / 4));
    OK(hv_guest_bind_bank(guest, HV_STAGE_VERTEX, 1, BANK, 4));
    OK(hv_guest_bind_bank(guest, HV_STAGE_FRAGMENT, 2, BANK, 8));
    FAILS(hv_guest_load_graphics(guest, registers, 16, TRIANGLES, false), ARGUMENT);
    FAILS(hv_guest_load_graphics(guest, registers, COUNT, 15, false), MISSING_STATE);
    OK(hv_guest_load_graphics(guest, registers, COUNT, TRIANGLES, false));

    const HvVariant *first = track(cache, tracker, guest, 0);
    assert(reads_ahead > 0);
    assert(track(cache, tracker, guest, 0) == first && reads == 0);
    assert(track(cache, tracker, guest, HV_CHANGE_LITERALS) == first && reads == 1);
    OK(hv_tracker_pipeline(tracker, &pipeline));

    const HvShader *fragment = hv_variant_shader(first, 1);
    SIZED(HvBinding, binding);
    size_t index = 0;
    do OK(hv_shader_binding(fragment, index++, &binding));
    while (binding.source != HV_SOURCE_KIND_HANDLE);
    HvHandle handle;
    HvSpan span;
    OK(hv_guest_handle(guest, fragment, index - 1, 0, &handle));
    assert(handle.texture == 1 && handle.sampler == 3);
    FAILS(hv_guest_buffer(guest, profile, fragment, index - 1, &span), ARGUMENT);
    SIZED(HvHostValues, host);
    uint32_t reference;
    FAILS(hv_guest_fill_support(guest, profile, fragment, &host, &reference, 0), ARGUMENT);
    OK(hv_guest_fill_support(guest, profile, fragment, &host, &reference, 1));
    assert(reference == 0x3f000000);

    WORD(POOL + 32) = RGBA8_UINT;
    assert(track(cache, tracker, guest, HV_CHANGE_TEXTURES) != first);
    hv_tracker_free(tracker);
    hv_guest_free(guest);
}

static void dispatch(HvCache *cache, const HvProfile *profile) {
    HvGuest *guest = make_guest();
    HvTracker *tracker;
    OK(hv_tracker_new(NULL, &tracker));
    uint32_t launch[HvLAUNCH_WORDS] = {
        [8] = COMPUTE, [18] = 32 << 16, [19] = 0x10001, [20] = 1, [29] = BANK, [30] = 0x400 << 15};
    WORD(BANK + 0x310) = 0x1130, WORD(BANK + 0x318) = 0x40;
    OK(hv_guest_load_compute(guest, registers, COUNT, launch));
    const HvShader *shader = hv_variant_shader(track(cache, tracker, guest, 0), 0);
    SIZED(HvBinding, binding);
    size_t index = 0;
    do OK(hv_shader_binding(shader, index++, &binding));
    while (binding.source != HV_SOURCE_KIND_DESCRIPTOR);
    HvSpan span;
    OK(hv_guest_buffer(guest, profile, shader, index - 1, &span));
    assert(span.address == 0x1100 && span.bytes == 0x70);
    SIZED(HvHostValues, host);
    uint32_t remainder;
    OK(hv_guest_fill_support(guest, profile, shader, &host, &remainder, 1));
    assert(remainder == 0x30);
    hv_tracker_free(tracker);
    hv_guest_free(guest);
}

static void decode_pieces(const HvProfile *profile) {
    SIZED(HvDrawCall, call);
    SIZED(HvGuestDraw, draw);
    SIZED(HvDrawSpans, spans);
    call.primitive = TRIANGLES, call.vertices = 3, call.instances = 1;
    REGISTER(0x1164) = 7 << 27 | 0x04 << 21 | 4 << 7 | 2;
    REGISTER(0x1c20) = 0x1010, REGISTER(0x1c28) = 0x520, REGISTER(0x1f14) = 0x54f;
    OK(hv_decode_draw(registers, COUNT, &call, profile, &draw, &spans));
    assert(draw.topology == HV_TOPOLOGY_TRIANGLES && draw.vertices == 3);
    assert(draw.attributes[1].offset == 0x24 && draw.attributes[1].bits[1] == 32);
    assert(spans.attributes[1].address == 0x500 && spans.attributes[1].bytes == 0x50);

    SIZED(HvPipelineState, state);
    state.texture_handle_bank = 2;
    OK(hv_state_set_convention(&state, HV_CONVENTION_DETECT, true));
    OK(hv_state_set_tessellation(&state, 0x302));
    OK(hv_state_set_target(&state, 1, 0xcf));
    FAILS(hv_state_set_target(&state, 8, 0xcf), ARGUMENT);
    assert(state.literal_bank == 1 && state.base_vertex.offset == 0x640);
    assert(state.stages[HV_STAGE_FRAGMENT].storage_descriptors.offset == 0x510);
    assert(state.tessellation_clockwise && state.bound_targets == 2 && state.bgra_targets == 2);

    HvTextureInfo texture;
    assert(!hv_decode_texture(&WORD(POOL), NULL, &texture));
    assert(hv_decode_texture(&WORD(POOL + 32), NULL, &texture));
    assert(texture.dimension == HV_DIMENSION_D2 && texture.format == HV_FORMAT_RGBA8_UINT);
}

int main(void) {
    load("vertex.bin", VERTEX);
    load("fragment.bin", FRAGMENT);
    load("compute.bin", COMPUTE);
    const uint32_t header[8] = {RGBA8_UNORM, 0, 3 << 21, 0, 1 << 23, 1u << 31};
    memcpy(&WORD(POOL + 32), header, sizeof header);
    WORD(BANK + 4) = 3 << 20 | 1;
    REGISTER(0x1578) = POOL, REGISTER(0x157c) = 1, REGISTER(0x2608) = 2;

    HvProfile *profile;
    HvCache *cache;
    OK(hv_profile_new("vulkan", &profile));
    OK(hv_profile_set(profile, "limits.storage_alignment", "256"));
    OK(hv_cache_new(profile, NULL, &cache));
    draw(cache, profile);
    dispatch(cache, profile);
    decode_pieces(profile);
    hv_cache_free(cache);
    hv_profile_free(profile);
}
