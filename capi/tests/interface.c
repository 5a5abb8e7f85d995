// The parts of the C interface that the C++ example leaves out. The standard input is a fragment
// program that samples the texture at c[0][4].

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <heaviside.h>

#define SIZED(type, name) type name = {.size = sizeof(type)}
#define OK(call) expect(call, HV_ERROR_CODE_NONE, __LINE__)
#define FAILS(call, code) expect(call, HV_ERROR_CODE_##code, __LINE__)

enum { ADDRESS = 0x1030 };

static uint8_t code[1024];
static size_t code_size;
static HvFormat format = HV_FORMAT_RGBA8_UNORM;
static int released;

static void expect(HvError *error, HvErrorCode code, int line) {
    if (hv_error_code(error) != code) {
        fprintf(stderr, "line %d: \"%s\"\n", line, hv_error_message(error));
        exit(1);
    }
    hv_error_free(error);
}

static size_t read_code(void *user, HvProgramKind kind, uint32_t address, uint8_t *out, size_t length) {
    assert(user == code && kind == HV_PROGRAM_KIND_FRAGMENT);
    size_t offset = address - ADDRESS;
    if (offset >= code_size) return 0;
    if (length > code_size - offset) length = code_size - offset;
    memcpy(out, code + offset, length);
    return length;
}

static bool texture(void *user, HvStage stage, const HvHandleLocation *at, HvTextureInfo *out) {
    assert(user == code && stage == HV_STAGE_FRAGMENT);
    assert(at->first.address.offset == 4 && at->second.mask == 0);
    *out = (HvTextureInfo){.dimension = HV_DIMENSION_D2, .format = format};
    return true;
}

static void release(void *value) { released += *(int *)value; }

static HvGuest *make_guest(void) {
    HvGuest *guest = NULL;
    SIZED(HvGuestCallbacks, callbacks);
    FAILS(hv_guest_new(&callbacks, &guest), ARGUMENT);
    callbacks.user = code;
    callbacks.read_code = read_code;
    callbacks.texture = texture;
    OK(hv_guest_new(&callbacks, &guest));
    FAILS(hv_guest_bind_program(guest, 7, 0), ARGUMENT);
    OK(hv_guest_bind_program(guest, HV_PROGRAM_KIND_FRAGMENT, ADDRESS));

    SIZED(HvPipelineState, state);
    state.bound_targets = 1;
    state.has_alpha_test = true;
    state.alpha_test = 8;
    FAILS(hv_guest_set_state(guest, &state), ARGUMENT);
    // A caller from before the alpha test was added.
    state.size = offsetof(HvPipelineState, has_alpha_test);
    OK(hv_guest_set_state(guest, &state));
    state.size = 0;
    FAILS(hv_guest_set_state(guest, &state), ARGUMENT);
    state.size = sizeof state;
    state.alpha_test = HV_COMPARISON_LESS;
    OK(hv_guest_set_state(guest, &state));
    return guest;
}

static HvProfile *make_profile(void) {
    HvProfile *profile = NULL;
    FAILS(hv_profile_new("metal", &profile), ARGUMENT);
    FAILS(hv_profile_new(NULL, &profile), ARGUMENT);
    FAILS(hv_profile_new("vulkan", NULL), ARGUMENT);
    OK(hv_profile_new("vulkan", &profile));
    FAILS(hv_profile_set(profile, "features.int65", "true"), ARGUMENT);
    FAILS(hv_profile_set(profile, "limits.textures", "many"), ARGUMENT);
    OK(hv_profile_set(profile, "limits.textures", "37"));
    OK(hv_profile_set(profile, "bindings", "split"));
    FAILS(hv_profile_set(profile, "layout", "yuzo"), ARGUMENT);
    FAILS(hv_profile_set(profile, "layout.supplies.lock", "true"), ARGUMENT);
    OK(hv_profile_set(profile, "layout", "ryujinx"));
    OK(hv_profile_set(profile, "layout.supplies.lock", "true"));
    OK(hv_profile_set(profile, "layout", "{\"block\": {\"bytes\": 4, \"sample_count\": 0}}"));
    OK(hv_profile_set(profile, "layout", "null"));
    char *json;
    OK(hv_profile_json(profile, &json));
    assert(strstr(json, "\"textures\":37"));
    hv_string_free(json);
    return profile;
}

static void check_report(void) {
    HvReport *report = NULL;
    HvProfile *profile = NULL;
    char *json;
    FAILS(hv_report_new("metal", &report), ARGUMENT);
    FAILS(hv_report_from_json("{}", &report), ARGUMENT);
    OK(hv_report_new("vulkan", &report));
    OK(hv_report_set(report, "apiVersion", 1 << 22 | 3 << 12));
    FAILS(hv_report_profile(report, &profile), ARGUMENT);
    OK(hv_report_set(report, "vendorID", 0x1002));
    OK(hv_report_set(report, "driverID", 3));
    OK(hv_report_set_text(report, "driverInfo", "Mesa 26.0.1"));
    OK(hv_report_add_extension(report, "VK_KHR_shader_draw_parameters"));
    OK(hv_report_unanswered(report, &json));
    assert(strstr(json, "shaderInt64") && !strstr(json, "driverInfo"));
    hv_string_free(json);
    OK(hv_report_profile(report, &profile));
    OK(hv_profile_json(profile, &json));
    assert(strstr(json, "\"draw_parameters\":true") && strstr(json, "\"nudge_gathers\":true"));
    hv_string_free(json);
    hv_profile_free(profile);
    hv_report_free(report);
}

static void check_table(const HvShader *shader) {
    SIZED(HvShaderInfo, info);
    OK(hv_shader_info(shader, &info));
    assert(info.stage == HV_STAGE_FRAGMENT && *(const uint32_t *)info.code == 0x07230203);
    assert(info.binding_count == 1 && info.color_mask == 0xf && info.support_is_pushed);

    SIZED(HvBinding, binding);
    FAILS(hv_shader_binding(shader, 1, &binding), ARGUMENT);
    OK(hv_shader_binding(shader, 0, &binding));
    assert(binding.kind == HV_BINDING_KIND_TEXTURE && binding.set == 2 && binding.binding == 5);
    assert(binding.source == HV_SOURCE_KIND_HANDLE && binding.handle.first.address.offset == 4);
    assert(memcmp(binding.name.start, "fs_tex", 6) == 0);

    // Neither an older caller's struct nor a newer one's is written past what both know.
    HvBinding *older = calloc(1, offsetof(HvBinding, count));
    *(size_t *)older = offsetof(HvBinding, count);
    OK(hv_shader_binding(shader, 0, older));
    free(older);
    struct { HvSupportWord word; int later; } newer = {.word.size = sizeof newer, .later = 9};
    OK(hv_shader_support_word(shader, 0, &newer.word));
    assert(newer.word.kind == HV_SUPPORT_KIND_ALPHA_REFERENCE);
    assert(newer.word.size == sizeof newer && newer.later == 9);

    SIZED(HvVariable, color);
    OK(hv_shader_variable(shader, HV_DIRECTION_OUTPUT, 0, &color));
    assert(color.components == 4 && color.component_type == HV_COMPONENT_TYPE_FLOAT);
    SIZED(HvApproximation, approximation);
    FAILS(hv_shader_approximation(shader, 0, &approximation), ARGUMENT);
    char *json;
    OK(hv_shader_json(shader, &json));
    assert(strstr(json, "\"stage\":\"fragment\""));
    hv_string_free(json);
}

static HvRequest fragment_alone(void) {
    SIZED(HvRequest, request);
    OK(hv_request_init(&request));
    request.is_alone = true;
    request.stage = HV_STAGE_FRAGMENT;
    request.textures.binding = 5;
    return request;
}

static void translate(HvGuest *guest, HvProfile *profile) {
    HvCompiler *compiler = hv_compiler_new();
    HvProgramIdentity identity;
    FAILS(hv_compiler_identify(compiler, guest, HV_PROGRAM_KIND_VERTEX, &identity), BAD_PROGRAM);
    OK(hv_compiler_identify(compiler, guest, HV_PROGRAM_KIND_FRAGMENT, &identity));
    assert(identity.start == ADDRESS && identity.end == ADDRESS + 0x50 + 3 * 8);

    HvRequest request = fragment_alone();
    HvTranslation *translation;
    OK(hv_compiler_translate(compiler, guest, profile, &request, &translation));
    hv_compiler_free(compiler);
    assert(request.textures.binding == 6 && request.push_constant_offset == 4);
    check_table(hv_translation_shader(translation, 0));
    assert(!hv_translation_shader(translation, 1));
    format = HV_FORMAT_R32_UINT;
    assert(!hv_translation_holds(translation, guest));
    format = HV_FORMAT_R32_FLOAT;
    assert(hv_translation_holds(translation, guest));
    hv_translation_free(translation);
}

static void cancel(void *warm_up, const HvWarmed *warmed) {
    assert(!warmed->damage && warmed->request->textures.binding == 5);
    check_table(hv_variant_shader(warmed->variant, 0));
    hv_warm_up_cancel(*(HvWarmUp **)warm_up);
}

static void use_cache(HvGuest *guest, HvProfile *profile) {
    HvCache *cache;
    SIZED(HvCacheOptions, options);
    options.memory_limit = 1;
    options.workers = 2;
    OK(hv_cache_new(profile, &options, &cache));
    FAILS(hv_cache_record_to(cache, "fragment.bin"), NOT_A_CACHE);
    OK(hv_cache_record_to(cache, "cache"));

    HvRequest request = fragment_alone();
    HvPipeline pipeline;
    const HvVariant *variant, *failure;
    OK(hv_cache_identify(cache, guest, &request, &pipeline));
    FAILS(hv_cache_get(cache, &pipeline, guest, 4, &variant), ARGUMENT);
    FAILS(hv_cache_get(NULL, &pipeline, guest, HV_ON_MISS_NOTHING, &variant), ARGUMENT);
    OK(hv_cache_get(cache, &pipeline, guest, HV_ON_MISS_QUEUE_URGENT, &variant));
    assert(!variant);
    OK(hv_cache_wait_until_idle(cache));
    OK(hv_cache_get(cache, &pipeline, guest, HV_ON_MISS_NOTHING, &variant));
    check_table(hv_variant_shader(variant, 0));
    OK(hv_variant_advance(variant, &request));
    assert(request.textures.binding == 6 && hv_variant_hash(variant).high != 0);

    static int first = 1, second = 10;
    assert(hv_variant_set_value(variant, &first, release) == &first);
    assert(hv_variant_set_value(variant, &second, release) == &first && released == 10);
    hv_variant_release(variant);

    HvProgramIdentity identity;
    OK(hv_cache_program(cache, guest, HV_PROGRAM_KIND_FRAGMENT, &identity));
    memset(code + 0x58, 0xff, 8);
    OK(hv_cache_invalidate(cache, identity.start + 0x58, identity.start + 0x60));
    OK(hv_cache_get(cache, &pipeline, guest, HV_ON_MISS_TRANSLATE, &failure));
    assert(released == 11 && !hv_variant_shader(failure, 0));
    OK(hv_cache_save_report(cache, &pipeline, guest, "report"));
    OK(hv_cache_flush(cache));

    HvWarmUp *warm_up;
    SIZED(HvProgress, progress);
    FAILS(hv_warm_up_new(cache, "missing", NULL, NULL, &warm_up), SYSTEM);
    OK(hv_warm_up_new(cache, "cache", cancel, &warm_up, &warm_up));
    OK(hv_warm_up_work(warm_up));
    OK(hv_warm_up_progress(warm_up, &progress));
    assert(progress.total == 2 && progress.warmed == 1);
    hv_warm_up_free(warm_up);

    hv_variant_retain(failure);
    hv_variant_release(failure);
    hv_cache_free(cache);
    FAILS(hv_variant_error(failure), BAD_PROGRAM);
    hv_variant_release(failure);
}

int main(void) {
    code_size = fread(code, 1, sizeof code, stdin);
    HvGuest *guest = make_guest();
    HvProfile *profile = make_profile();
    check_report();
    translate(guest, profile);
    use_cache(guest, profile);
    hv_profile_free(profile);
    hv_guest_free(guest);
    hv_cache_free(NULL);
}
