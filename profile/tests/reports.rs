//! From a device's report to its profile.

use heaviside_profile::Workaround::*;
use heaviside_profile::{Api, Feature, Preset, Profile, Report, ReportError, Workaround};
use serde_json::{Value, json};

/// A file with one Vulkan 1.3 device, in the schema of Vulkan Profiles.
fn file(device: Value) -> Value {
    json!({
        "profiles": { "a": { "api-version": "1.3.250", "capabilities": ["device"] } },
        "capabilities": { "device": device },
    })
}

fn read(file: &Value) -> Result<Profile, ReportError> {
    Report::from_json(&file.to_string())?.profile()
}

fn with_members(members: Value) -> Profile {
    read(&file(json!({ "properties": { "VkSomeStructure": members } }))).unwrap()
}

fn of_driver(id: &str, info: &str) -> Profile {
    with_members(
        json!({ "driverID": format!("VK_DRIVER_ID_{id}"), "driverInfo": info, "shaderFloat16": true }),
    )
}

fn opengl(vendor: &str, renderer: &str, version: &str) -> Result<Profile, ReportError> {
    let mut report = Report::new(Api::OpenGl);
    report.set_text("GL_VENDOR", vendor);
    report.set_text("GL_RENDERER", renderer);
    report.set_text("GL_VERSION", version);
    report.profile()
}

#[test]
fn each_driver_gets_its_own_workarounds() {
    let all_of = |profile: Profile, wanted: &[Workaround]| {
        assert_eq!(profile.workarounds, wanted.iter().copied().collect());
    };
    all_of(of_driver("AMD_PROPRIETARY_KHR", "23.3.2"), &[NudgeGathers, DeferDemote]);
    all_of(of_driver("MESA_RADV", "Mesa 26.0.6"), &[NudgeGathers, ZeroUnwrittenOutputs]);
    all_of(
        of_driver("INTEL_PROPRIETARY_WINDOWS", ""),
        &[NudgeGathers, AvoidClamp, FrontFacingAsInteger],
    );
    all_of(of_driver("QUALCOMM_PROPRIETARY", ""), &[AvoidDynamicVectorIndex]);
    all_of(of_driver("MESA_NVK", "Mesa 26.1.0"), &[]);
    all_of(of_driver("OF_THE_FUTURE", ""), &[]);
    all_of(
        opengl("Intel", "Intel(R) UHD Graphics", "4.6.0 - Build 31").unwrap(),
        &[NudgeGathers, FrontFacingAsInteger],
    );
    all_of(
        opengl("Intel", "Mesa Intel(R) Xe", "4.6 (Core Profile) Mesa 26.0.1").unwrap(),
        &[NudgeGathers],
    );

    let nvidia = opengl("NVIDIA Corporation", "GeForce GTX 1060", "4.5.0 NVIDIA 580.1").unwrap();
    assert!(nvidia.workarounds.avoid_negation);
    assert!(of_driver("MOLTENVK", "1.2.7").contract_arithmetic);
    assert!(!of_driver("INTEL_PROPRIETARY_WINDOWS", "").features.float16);
    assert!(of_driver("INTEL_OPEN_SOURCE_MESA", "").features.float16);
}

#[test]
fn a_fault_can_depend_on_the_version_or_the_generation() {
    assert!(of_driver("MESA_LLVMPIPE", "Mesa 22.3.6 (LLVM 15.0.6)").workarounds.omit_fences);
    assert!(!of_driver("MESA_LLVMPIPE", "Mesa 26.1.2").workarounds.omit_fences);

    let properties = json!({ "driverID": "VK_DRIVER_ID_NVIDIA_PROPRIETARY" });
    let checks_bounds = |extensions| {
        let device = json!({ "extensions": extensions, "properties": properties });
        read(&file(device)).unwrap().workarounds.check_storage_bounds
    };
    assert!(checks_bounds(json!({})));
    assert!(!checks_bounds(json!({ "VK_KHR_fragment_shading_rate": 2 })));
}

#[test]
fn an_unnamed_driver_gets_the_workarounds_of_all_its_vendors() {
    let workarounds = with_members(json!({ "vendorID": 0x1002 })).workarounds;
    assert!(workarounds.defer_demote && workarounds.zero_unwritten_outputs);
}

#[test]
fn what_a_report_leaves_out_is_not_assumed() {
    let profile = with_members(json!({}));
    let of_every_device = [
        Feature::DescriptorAliasing,
        Feature::PushConstants,
        Feature::BgraTargets,
        Feature::TessellationLinesAndPoints,
    ];
    assert_eq!(profile.features, of_every_device.into_iter().collect());
    let limits = profile.limits;
    assert_eq!((limits.textures, limits.storage_alignment, limits.min_subgroup_size), (16, 256, 1));
    assert_eq!(profile.contradiction(), None);
}

#[test]
fn warps_are_required_only_where_compute_allows_it() {
    let has_control = |stages: &[&str], subgroups: u32| {
        let members = json!({
            "subgroupSizeControl": true, "computeFullSubgroups": true,
            "minSubgroupSize": 8, "maxSubgroupSize": 32,
            "maxComputeWorkGroupInvocations": 1024, "maxComputeWorkGroupSize": [1024, 1024, 64],
            "requiredSubgroupSizeStages": stages, "maxComputeWorkgroupSubgroups": subgroups,
        });
        with_members(members).features.subgroup_size_control
    };
    assert!(has_control(&["VK_SHADER_STAGE_COMPUTE_BIT"], 32));
    assert!(!has_control(&["VK_SHADER_STAGE_COMPUTE_BIT"], 16));
    assert!(!has_control(&[], 32));
}

#[test]
fn denormal_modes_are_used_only_where_widths_may_differ() {
    let controls = |independence: &str| {
        let features = with_members(json!({
            "shaderFloat16": true, "shaderFloat64": true,
            "shaderDenormPreserveFloat16": true, "shaderDenormFlushToZeroFloat32": true,
            "denormBehaviorIndependence": format!("VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_{independence}"),
        }))
        .features;
        (features.preserve_float16_denormals, features.flush_float32_denormals)
    };
    assert_eq!(
        ["ALL", "32_BIT_ONLY", "NONE"].map(controls),
        [(true, true), (false, true), (false, false)]
    );
}

#[test]
fn the_portability_subset_of_a_mac_is_read() {
    let mut mac = file(json!({}));
    mac["capabilities"]["subset"] = json!({ "extensions": { "VK_KHR_portability_subset": 1 } });
    mac["profiles"]["b"] = json!({ "api-version": "1.2.0", "capabilities": ["device", "subset"] });
    let profile = read(&mac).unwrap();
    assert_eq!(
        (profile.spirv_minor_version, profile.features.tessellation_lines_and_points),
        (5, false)
    );

    mac["profiles"]["b"]["capabilities"] = json!(["subset"]);
    assert!(matches!(read(&mac), Err(ReportError::Malformed(_))));
}

#[test]
fn a_report_that_cannot_be_used_says_why() {
    assert!(matches!(read(&json!({ "name": "a case" })), Err(ReportError::Malformed(_))));
    assert_eq!(Report::new(Api::Vulkan).profile(), Err(ReportError::Missing("vendorID")));
    assert_eq!(opengl("Apple", "M1", "4.1 Metal"), Err(ReportError::TooOld("OpenGL 4.5")));
    let mut old = file(json!({}));
    old["profiles"]["a"]["api-version"] = "1.0.68".into();
    assert_eq!(read(&old), Err(ReportError::TooOld("Vulkan 1.1")));
}

#[test]
fn no_preset_contradicts_itself_or_leaves_out_fences() {
    for preset in Preset::ALL {
        let profile = (preset.profile)();
        assert_eq!(
            (profile.contradiction(), profile.workarounds.omit_fences),
            (None, false),
            "{}",
            preset.name
        );
    }
}

#[test]
fn the_desktop_presets_assume_nothing_that_a_vendors_preset_lacks() {
    let named = |name| Profile::named(name).unwrap();
    for vendor in ["nvidia", "amd", "intel"].map(named) {
        assert_eq!(Vec::from_iter(Profile::vulkan().unmet_by(&vendor)), [] as [Feature; 0]);
        assert_eq!(vendor.workarounds.first_missing_from(&Profile::vulkan().workarounds), None);
    }
    let for_results = named("nvidia-opengl").without(BundleOperations).without(WrapMultiplyAdds);
    for desktop in [Profile::opengl(), Profile::opengl_spirv()] {
        assert_eq!(Vec::from_iter(desktop.unmet_by(&for_results)), [] as [Feature; 0]);
        assert_eq!(for_results.workarounds.first_missing_from(&desktop.workarounds), None);
        assert!(!desktop.workarounds.bundle_operations);
    }
}

#[test]
fn a_report_that_contradicts_itself_counts_for_the_less() {
    let properties = json!({
        "VkPhysicalDeviceDescriptorIndexingPropertiesEXT": { "quadDivergentImplicitLod": true },
        "VkPhysicalDeviceVulkan12Properties": { "quadDivergentImplicitLod": false },
        "VkPhysicalDeviceProperties": { "limits": { "maxGeometryOutputVertices": 0 } },
    });
    let device = json!({ "features": { "geometryShader": true }, "properties": properties });
    let features = read(&file(device)).unwrap().features;
    assert!(!features.quad_divergent_lod && !features.geometry);
}
